#pragma once

#include <vector>

#include "opencl/handle.hpp"

namespace grism::fft {

/// A plan's own scratch buffers: as many as it has runs that could overlap in time.
class ScratchPool {
 public:
  struct Slot {
    opencl::Memory memory;
    /// The last kernel that uses it, and that kernel's queue.
    opencl::Event last_use = {};
    cl_command_queue queue = nullptr;
  };

  /// A buffer that a run on `queue` may use without waiting for another queue.
  Slot& take(const Device& device, std::size_t bytes, cl_command_queue queue, bool out_of_order);
  void drop(const Slot& slot) { slots_.erase(slots_.begin() + (&slot - slots_.data())); }

 private:
  std::vector<Slot> slots_;
};

}  // namespace grism::fft
