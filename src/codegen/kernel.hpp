#pragma once

#include "plan/limits.hpp"
#include "plan/pass.hpp"

namespace grism::codegen {

struct KernelSource {
  static constexpr const char* entry = "grism_pass";

  std::string text;
  /// The kernel takes one buffer with all the tables, and each table's offset in it. Then come the
  /// other parameters in order, each moving buffer followed by its offset, and last the slice's
  /// `first` member and its `count`. Offsets are in bytes, and all these numbers are `long`.
  std::vector<plan::Parameter> parameters;
  /// Of the tile.
  std::size_t local_bytes = 0;
};

KernelSource generate(const plan::Schedule& schedule, const plan::Pass& pass, const Limits& limits);

}  // namespace grism::codegen
