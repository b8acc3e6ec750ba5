// cl_amd_bus_addressable_memory, declared here afresh so that a slip in Grism's own shows.

#include <algorithm>
#include <map>

#include "standin/layer.hpp"

namespace standin {
namespace {

constexpr cl_mem_flags bus_addressable = 0x40000000;
constexpr cl_ulong marker_distance = cl_ulong{1} << 39;

struct Surface {
  cl_context context = nullptr;
  cl_ulong address = 0;
  cl_uint marker = 0, awaited = 0;
  /// A user event that holds back a queue until `awaited` is written.
  cl_event gate = nullptr;
};

std::map<cl_mem, Surface> surfaces;
cl_ulong last_address = 0;

cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* host,
                     cl_int* status) {
  const std::scoped_lock lock(mutex);
  const bool on_bus = (flags & bus_addressable) != 0;
  if (on_bus && (!setup.direct_gma || (flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR)))) {
    return refuse(CL_INVALID_VALUE, status);
  }
  cl_mem buffer = driver.clCreateBuffer(context, flags & ~bus_addressable, bytes, host, status);
  surfaces.erase(buffer);
  if (on_bus && buffer != nullptr) surfaces[buffer] = {context};
  return buffer;
}

cl_int make_resident(cl_command_queue, cl_uint count, cl_mem* buffers, cl_bool blocking,
                     cl_ulong* addresses, cl_uint, const cl_event*, cl_event* done) {
  const std::scoped_lock lock(mutex);
  if (const cl_int status = enter("clEnqueueMakeBuffersResidentAMD")) return status;
  if (blocking != CL_TRUE && done == nullptr) violation("residency is never waited for");
  for (cl_uint i = 0; i < count; ++i) {
    if (!surfaces.contains(buffers[i])) return CL_INVALID_OPERATION;
    addresses[2 * i] = surfaces[buffers[i]].address = last_address += 2 * marker_distance;
    addresses[2 * i + 1] = last_address + marker_distance;
  }
  return CL_SUCCESS;
}

cl_int wait_signal(cl_command_queue queue, cl_mem buffer, cl_uint marker, cl_uint, const cl_event*,
                   cl_event* done) {
  const std::scoped_lock lock(mutex);
  if (const cl_int status = enter("clEnqueueWaitSignalAMD")) return status;
  if (!surfaces.contains(buffer)) return CL_INVALID_MEM_OBJECT;
  Surface& surface = surfaces[buffer];
  if (surface.address == 0) violation("a wait on a buffer that is not resident");
  if (marker <= surface.awaited) violation("a marker that does not rise");
  surface.awaited = marker;
  if (surface.marker == marker) return driver.clEnqueueBarrierWithWaitList(queue, 0, nullptr, done);
  surface.gate = driver.clCreateUserEvent(surface.context, nullptr);
  return driver.clEnqueueBarrierWithWaitList(queue, 1, &surface.gate, done);
}

}  // namespace

void card_writes(std::uint64_t bus_address, std::span<const std::byte> frame,
                 std::uint64_t marker_address, std::uint32_t marker) {
  const std::scoped_lock lock(mutex);
  const auto found = std::ranges::find(surfaces, bus_address,
                                       [](const auto& entry) { return entry.second.address; });
  if (found == surfaces.end() || marker_address != bus_address + marker_distance) {
    return violation("the card writes to an address that is not resident");
  }
  auto& [buffer, surface] = *found;
  cl_device_id device = nullptr;
  driver.clGetContextInfo(surface.context, CL_CONTEXT_DEVICES, sizeof device, &device, nullptr);
  cl_command_queue bus = driver.clCreateCommandQueue(surface.context, device, 0, nullptr);
  driver.clEnqueueWriteBuffer(bus, buffer, CL_TRUE, 0, frame.size(), frame.data(), 0, nullptr,
                              nullptr);
  driver.clReleaseCommandQueue(bus);
  surface.marker = marker;
  if (surface.gate == nullptr || marker != surface.awaited) return;
  driver.clSetUserEventStatus(surface.gate, CL_COMPLETE);
  driver.clReleaseEvent(surface.gate);
  surface.gate = nullptr;
}

void imitate_direct_gma(cl_icd_dispatch& table) {
  table.clCreateBuffer = create_buffer;
}

void* direct_gma_function(const std::string& name) {
  if (name == "clEnqueueMakeBuffersResidentAMD") return reinterpret_cast<void*>(make_resident);
  return name == "clEnqueueWaitSignalAMD" ? reinterpret_cast<void*>(wait_signal) : nullptr;
}

}  // namespace standin
