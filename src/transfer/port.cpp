#include "transfer/port.hpp"

#include "transfer/steps.hpp"

namespace grism::transfer {
namespace {

constexpr std::string_view sending = "send data", fetching = "fetch results";

}  // namespace

Port::Port(const Device& device, const Device& bus, std::size_t bytes, std::string_view purpose)
    : device_(device), bus_(bus), bytes_(bytes), memory_(opencl::allocate(device, bytes, purpose)) {
  if (shares_memory(device)) {
    recall(0);
  } else {
    host_ = pinned_.emplace(bus, bytes).bytes();
  }
}

Port::~Port() {
  if (cl_event pending = host_free_.get()) clWaitForEvents(1, &pending);
  if (!mapped_) return;
  clEnqueueUnmapMemObject(device_.queue(), memory_.get(), host_.data(), 0, nullptr, nullptr);
}

std::span<std::byte> Port::host() {
  await(host_free_, "wait for the device", device_);
  return host_;
}

cl_mem Port::send(std::span<const std::byte> bytes) {
  if (!pinned_) {
    host();
    opencl::check(
        clEnqueueUnmapMemObject(device_.queue(), memory_.get(), host_.data(), 0, nullptr, nullptr),
        sending, device_);
    mapped_ = false;
    opencl::keep_order(device_);
  } else if (!bytes.empty()) {
    send_ahead(bytes);
    ahead_ = {};
    // There is none if `host` has waited for what was sent ahead.
    if (cl_event sent = host_free_.get()) {
      opencl::check(clEnqueueBarrierWithWaitList(device_.queue(), 1, &sent, nullptr), sending,
                    device_);
    }
  }
  return memory_.get();
}

void Port::send_ahead(std::span<const std::byte> bytes) {
  const std::size_t sent = bytes.data() == ahead_.data() ? ahead_.size() : 0;
  if (bytes.size() <= sent) return;
  host_free_ = start(bus_, sending, [&, free = buffer_free_.get()](cl_event* event) {
    return clEnqueueWriteBuffer(bus_.queue(), memory_.get(), CL_FALSE, sent, bytes.size() - sent,
                                &bytes[sent], free != nullptr ? 1 : 0,
                                free != nullptr ? &free : nullptr, event);
  });
  ahead_ = bytes;
}

void Port::recall(std::size_t bytes) {
  if (!pinned_) {
    opencl::keep_order(device_);
    host_free_ = start(device_, fetching, [&](cl_event* event) {
      cl_int status = CL_SUCCESS;
      void* const mapped =
          clEnqueueMapBuffer(device_.queue(), memory_.get(), CL_FALSE, CL_MAP_READ | CL_MAP_WRITE,
                             0, bytes_, 0, nullptr, event, &status);
      mapped_ = status == CL_SUCCESS;
      if (mapped_) host_ = {static_cast<std::byte*>(mapped), bytes_};
      return status;
    });
    return;
  }
  buffer_free_ = mark(device_, fetching);
  if (bytes == 0) return;
  host_free_ = start(bus_, fetching, [&, done = buffer_free_.get()](cl_event* event) {
    return clEnqueueReadBuffer(bus_.queue(), memory_.get(), CL_FALSE, 0, bytes, host_.data(), 1,
                               &done, event);
  });
}

}  // namespace grism::transfer
