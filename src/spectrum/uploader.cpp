#include "spectrum/uploader.hpp"

#include <algorithm>
#include <vector>

#include "support/fail.hpp"
#include "transfer/steps.hpp"

namespace grism::spectrum {
namespace {

/// One is filled, one crosses the bus and one is analysed.
constexpr std::size_t port_count = 3;
/// Pinned bytes of this size are worth a transfer of their own, which saves a copy.
constexpr std::size_t least_direct_bytes = 1 << 20;

}  // namespace

Uploader::Uploader(const Device& device, std::size_t sample_bytes, Consumer consume)
    : device_(device),
      bus_(transfer::with_own_queue(device)),
      sample_bytes_(sample_bytes),
      capacity_(std::min(std::size_t{transfer::shares_memory(device) ? 4U : 16U} << 20,
                         device.info().max_allocation)),
      consume_(std::move(consume)) {}

bool Uploader::can_send_directly(std::span<const std::byte> bytes) const {
  return bytes.size() >= least_direct_bytes && !transfer::shares_memory(device_) &&
         filled_ % sample_bytes_ == 0 && opencl::is_pinned(bytes);
}

void Uploader::expect(std::span<const std::byte> bytes) {
  if (!can_send_directly(bytes)) return;
  flush();
  const std::size_t piece = piece_bytes();
  for (std::size_t later = 0; later < port_count && !bytes.empty(); ++later) {
    const std::size_t count = std::min(piece, bytes.size());
    port(later).send_ahead(bytes.first(count));
    bytes = bytes.subspan(count);
  }
}

void Uploader::push(std::span<const std::byte> bytes) {
  if (can_send_directly(bytes)) {
    send_pinned(bytes.first(bytes.size() - bytes.size() % sample_bytes_));
    bytes = bytes.last(bytes.size() % sample_bytes_);
  }
  while (!bytes.empty()) {
    const std::span<std::byte> room = acquire();
    const std::size_t count = std::min(room.size(), bytes.size());
    transfer::copy(bytes.first(count), room);
    commit(count);
    bytes = bytes.subspan(count);
  }
}

transfer::Port& Uploader::port(std::size_t later) {
  const std::size_t index = (current_ + later) % port_count;
  if (index == ports_.size()) ports_.emplace_back(device_, bus_, capacity_, "samples");
  return ports_[index];
}

std::span<std::byte> Uploader::acquire() {
  return port().host().subspan(filled_);
}

void Uploader::commit(std::size_t bytes) {
  const std::size_t room = acquire().size();
  require(bytes <= room, "{} bytes were committed, but only {} were acquired", bytes, room);
  filled_ += bytes;
  if (filled_ > capacity_ / 2) send_filled(!transfer::shares_memory(device_));
}

void Uploader::flush() {
  send_filled(false);
  background_.wait();
}

void Uploader::send(std::span<const std::byte> bytes, bool in_background) {
  const auto work = [this, &through = port(), bytes] {
    consume_(through.send(bytes), bytes.size() / sample_bytes_);
    through.recall(0);
  };
  background_.wait();
  in_background ? background_.start(work) : work();
  current_ = (current_ + 1) % port_count;
}

void Uploader::send_pinned(std::span<const std::byte> bytes) {
  flush();
  const std::size_t piece = piece_bytes();
  try {
    for (std::size_t done = 0; done < bytes.size(); done += piece) {
      send(bytes.subspan(done, std::min(piece, bytes.size() - done)), false);
    }
  } catch (...) {
    clFinish(bus_.queue());
    throw;
  }
  bus_.finish();
}

void Uploader::send_filled(bool in_background) {
  if (filled_ < sample_bytes_) return;
  const std::span<const std::byte> filled = port().host().first(filled_);
  const std::span<const std::byte> whole = filled.first(filled_ - filled_ % sample_bytes_);
  const std::vector rest(filled.begin() + std::ssize(whole), filled.end());
  send(whole, in_background);
  filled_ = 0;
  if (!rest.empty()) std::ranges::copy(rest, acquire().begin());
  filled_ = rest.size();
}

}  // namespace grism::spectrum
