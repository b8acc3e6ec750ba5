#pragma once

#include "plan/parameter.hpp"

namespace grism::plan {

Parameter table(std::string name, std::function<Values()> values);

/// `root(first + i * step, n)` for i below `count`.
Parameter roots_table(std::size_t n, std::size_t count, std::size_t step = 1,
                      std::size_t first = 0);

/// A DFT of length `n` as a convolution of length `padded`, between two products with a chirp.
struct Bluestein {
  std::size_t n = 0, padded = 0;
  /// Elements that are read and written. Their sum less one is at most `padded`.
  std::size_t inputs = 0, outputs = 0;
  bool inverse = false;

  Parameter chirp() const;
  /// The convolution kernel's spectrum over `padded`, in the order that `factors` leave it in.
  Parameter spectrum(const std::vector<std::size_t>& factors) const;
};

/// The same for Rader's convolution of length `prime - 1`.
Parameter rader_spectrum(std::size_t prime, bool inverse);

}  // namespace grism::plan
