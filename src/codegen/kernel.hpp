#pragma once

#include "plan/limits.hpp"
#include "plan/pass.hpp"

namespace grism::codegen {

struct KernelSource {
  static constexpr const char* entry = "grism_pass";

  std::string text;
  /// The kernel takes these in order, each moving buffer followed by its offset in bytes as a
  /// `long`, and then the slice's `first` member and its `count` as two more.
  std::vector<plan::Parameter> parameters;
  /// Of the tile.
  std::size_t local_bytes = 0;
};

KernelSource generate(const plan::Schedule& schedule, const plan::Pass& pass, const Limits& limits);

}  // namespace grism::codegen
