#pragma once

#include "plan/pass.hpp"

namespace grism::codegen {

struct KernelSource {
  static constexpr const char* entry = "grism_pass";

  std::string text;
  /// The kernel's arguments are these, in order, and then the numbers of its slice. A buffer that
  /// `takes_offset` is followed by its offset. A table is only an offset, into one buffer that
  /// comes first of all. Offsets are in bytes, and they and the slice's numbers are `long`.
  std::vector<plan::Parameter> parameters;
  /// Of the tile.
  std::size_t local_bytes = 0;
  /// See `runtime::Launch`.
  bool starts_early = true;
};

/// The slice's numbers are its first member and the length of the pass's last loop. For a
/// reduction, the terms in each group and the series in each group follow; for a chain, the stamp
/// of its counters.
KernelSource generate(const plan::Schedule& schedule, const plan::Chain& launch);

/// The kernel that combines a reduction's partial results; combine.cl lists its arguments.
KernelSource generate_combiner(const plan::Reducer& reducer, Precision precision);

}  // namespace grism::codegen
