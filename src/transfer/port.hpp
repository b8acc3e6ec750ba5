#pragma once

#include <optional>

#include "opencl/memory.hpp"

namespace grism::transfer {

/// A buffer that the host and the device take turns with, as one slot of a stream. The host's side
/// is pinned memory, or on a CPU device the buffer itself. The host has the first turn.
class Port {
 public:
  /// `bus` is the device with another queue, in which the bytes cross while kernels run. `purpose`
  /// completes "cannot allocate N bytes for ...".
  Port(const Device& device, const Device& bus, std::size_t bytes, std::string_view purpose);
  Port(const Port&) = delete;
  ~Port();

  /// Waits until it is the host's turn.
  std::span<std::byte> host();
  /// Begins the device's turn: later commands in its queue find these bytes at the buffer's start.
  /// They are the start of `host()`, or, if there is a bus to cross, other pinned memory that is
  /// left as it is until `host()` has returned.
  cl_mem send(std::span<const std::byte> bytes);
  /// Starts pinned bytes across the bus, which saves time if the next `send` begins with them.
  void send_ahead(std::span<const std::byte> bytes);
  /// Ends the device's turn after all that is in its queue, and brings this many bytes back.
  void recall(std::size_t bytes);

 private:
  Device device_, bus_;
  std::size_t bytes_;
  opencl::Memory memory_;
  std::optional<opencl::Pinned> pinned_;
  std::span<std::byte> host_;
  bool mapped_ = false;
  std::span<const std::byte> ahead_;
  /// After these, the host may use its side, and the bus may overwrite the buffer.
  opencl::Event host_free_, buffer_free_;
};

}  // namespace grism::transfer
