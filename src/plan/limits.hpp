#pragma once

#include <cstddef>

#include "plan/model.hpp"

namespace grism {

/// All that the planner knows of a device. The defaults are the least that OpenCL GPUs offer.
struct Limits {
  /// What one work-group may take.
  std::size_t local_bytes = 16 << 10, group_size = 64;
  bool fp64 = true;
  /// A kernel that takes all of both has run, so what the driver says of each kernel is ignored.
  bool proven = false;
  /// A group's work-items run in turn, from one barrier to the next, as on a CPU.
  bool emulates_barriers = false;
  /// Floats in a CPU's vector. 1 asks for GPU-shaped kernels.
  std::size_t lanes = 1;
  /// Offsets past this many elements need 64-bit indices.
  std::size_t narrow_span = (std::size_t{1} << 31) - 1;
  /// A batch runs in slices that keep the scratch under this, down to one member a slice.
  std::size_t scratch_bytes = std::size_t{1} << 29;
  /// The bytes that stay in the cache from one pass of a chain to the next. Chains rely on groups
  /// starting in order, so this is 0, for no chains, on every device where that is not proved.
  std::size_t chain_bytes = 0;
  /// How far ahead of the running groups the input is worth fetching into a GPU's shared cache. It
  /// is 0, for no prefetching, on every device where that is not measured.
  std::size_t prefetch_bytes = 0;
  /// Kernels may hold NVIDIA's assembly language.
  bool ptx = false;

  // The rest only steer the cost model.
  std::size_t compute_units = 32;
  /// Shared by the groups that one compute unit runs at a time.
  std::size_t unit_local_bytes = 64 << 10;
  plan::Model model = {};

  /// Only NVIDIA's drivers have been seen to compile safely on several threads.
  bool compiles_side_by_side() const { return proven; }
};

}  // namespace grism
