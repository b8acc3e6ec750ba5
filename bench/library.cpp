#include "library.hpp"

#include "grism/plan.hpp"
#include "opencl/status.hpp"

namespace grism::bench {

OpenclMemory::OpenclMemory(const Device& device, std::size_t bytes)
    : device(device), buffers{{device, bytes}, {device, bytes}, {device, bytes}} {}

void OpenclMemory::write(Slot slot, std::size_t offset, std::span<const std::byte> bytes) {
  buffers[slot].write(bytes, offset);
}

void OpenclMemory::read(Slot slot, std::size_t offset, std::span<std::byte> bytes) {
  buffers[slot].read(bytes, offset);
}

void OpenclMemory::copy(Slot from, Slot to, std::size_t bytes) {
  opencl::check(clEnqueueCopyBuffer(device.queue(), buffers[from], buffers[to], 0, 0, bytes, 0,
                                    nullptr, nullptr),
                "copy a buffer", device);
}

Library grism_library(const std::shared_ptr<OpenclMemory>& memory) {
  const auto plan_case = [memory](const Case& transform) {
    const Plan plan(memory->device, transform.problem());
    const Data input = memory->buffers[Memory::source_of(transform)];
    const Data output = memory->buffers[Memory::output];
    cl_command_queue queue = memory->device.queue();
    return Transform{[=] { plan.enqueue(queue, input, output); }, plan.describe()};
  };
  return {"grism", GRISM_VERSION, memory, plan_case};
}

}  // namespace grism::bench
