#pragma once

#include <string>

#include "grism/problem.hpp"

namespace grism::codegen {

/// A DFT of any small length, in place on an array of points.
struct Butterfly {
  std::size_t radix = 1;
  bool inverse = false;
  /// The time side is real, and the frequency side is the first `radix / 2 + 1` points.
  bool real = false;
  /// Inputs from here on are zero, and are not read.
  std::size_t inputs = radix;

  std::string name() const;
  /// The body of a function of `point_t* v`.
  std::string body(Precision precision) const;
};

}  // namespace grism::codegen
