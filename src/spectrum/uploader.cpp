#include "spectrum/uploader.hpp"

#include <algorithm>

#include "opencl/status.hpp"
#include "support/fail.hpp"

namespace grism::spectrum {
namespace {

/// One is filled, one crosses the bus and one is analysed.
constexpr std::size_t slot_count = 3;

}  // namespace

Uploader::Uploader(const Device& device, std::size_t sample_bytes, Consumer consume)
    : device_(device),
      bus_(Device::wrap(device.context(), device.info().id)),
      sample_bytes_(sample_bytes),
      capacity_(std::min(std::size_t{device.info().type == DeviceInfo::Type::cpu ? 4U : 16U} << 20,
                         device.info().max_allocation)),
      consume_(std::move(consume)) {}

Uploader::~Uploader() {
  clFinish(bus_.queue());
}

std::span<std::byte> Uploader::acquire() {
  if (current_ == slots_.size()) {
    slots_.push_back(
        {opencl::Pinned(bus_, capacity_), opencl::allocate(device_, capacity_, "samples")});
  }
  Slot& slot = slots_[current_];
  if (cl_event sent = slot.sent.get()) {
    opencl::check(clWaitForEvents(1, &sent), "send samples", device_);
    slot.sent.reset();
  }
  return slot.host.bytes().subspan(filled_);
}

void Uploader::commit(std::size_t bytes) {
  const std::size_t room = acquire().size();
  require(bytes <= room, "{} bytes were committed, but only {} were acquired", bytes, room);
  filled_ += bytes;
  if (filled_ > capacity_ / 2) flush();
}

void Uploader::flush() {
  const std::size_t samples = filled_ / sample_bytes_, bytes = samples * sample_bytes_;
  if (samples == 0) return;
  Slot& slot = slots_[current_];
  cl_event free = slot.consumed.get(), sent = nullptr, consumed = nullptr;
  const auto check = [&](cl_int status) { opencl::check(status, "send samples", device_); };
  check(clEnqueueWriteBuffer(bus_.queue(), slot.memory.get(), CL_FALSE, 0, bytes,
                             slot.host.bytes().data(), free != nullptr ? 1 : 0,
                             free != nullptr ? &free : nullptr, &sent));
  slot.sent.reset(sent);
  check(clFlush(bus_.queue()));
  check(clEnqueueBarrierWithWaitList(device_.queue(), 1, &sent, nullptr));
  consume_(slot.memory.get(), samples);
  check(clEnqueueMarkerWithWaitList(device_.queue(), 0, nullptr, &consumed));
  slot.consumed.reset(consumed);
  check(clFlush(device_.queue()));

  const std::span<const std::byte> rest = slot.host.bytes().subspan(bytes, filled_ - bytes);
  current_ = (current_ + 1) % slot_count;
  filled_ = 0;
  if (!rest.empty()) std::ranges::copy(rest, acquire().begin());
  filled_ = rest.size();
}

}  // namespace grism::spectrum
