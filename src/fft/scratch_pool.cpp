#include "fft/scratch_pool.hpp"

#include "opencl/memory.hpp"
#include "opencl/status.hpp"

namespace grism::fft {

ScratchPool::Slot& ScratchPool::take(const Device& device, std::size_t bytes,
                                     cl_command_queue queue, bool out_of_order) {
  for (Slot& slot : slots_) {
    if (!slot.last_use || (slot.queue == queue && !out_of_order)) return slot;
  }
  for (Slot& slot : slots_) {
    const auto status = opencl::query<cl_int>("query an event", clGetEventInfo, slot.last_use.get(),
                                              cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});
    if (status > CL_COMPLETE) continue;
    slot.last_use.reset();
    return slot;
  }
  slots_.push_back({opencl::allocate(device, bytes, "a plan's scratch")});
  return slots_.back();
}

}  // namespace grism::fft
