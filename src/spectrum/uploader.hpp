#pragma once

#include <deque>
#include <functional>

#include "transfer/port.hpp"
#include "transfer/threads.hpp"

namespace grism::spectrum {

/// Gathers bytes into whole samples, and sends them while the device works on earlier ones.
class Uploader {
 public:
  /// Enqueues, on the device's queue, all the work on this many whole samples. It may run
  /// on another thread, until `flush` returns.
  using Consumer = std::function<void(cl_mem buffer, std::size_t samples)>;

  Uploader(const Device& device, std::size_t sample_bytes, Consumer consume);

  void push(std::span<const std::byte> bytes);
  /// Says which bytes the next pushes will begin with. If they are pinned, they cross the bus
  /// meanwhile, and so must not change until they have been pushed.
  void expect(std::span<const std::byte> bytes);
  std::span<std::byte> acquire();
  void commit(std::size_t bytes);
  /// Sends every whole sample.
  void flush();
  /// After `flush`, the bytes of an unfinished sample.
  std::size_t pending_bytes() const { return filled_; }
  void drop_pending() { filled_ = 0; }

 private:
  /// The one in use, or one that comes so much `later`.
  transfer::Port& port(std::size_t later = 0);
  bool can_send_directly(std::span<const std::byte> bytes) const;
  /// The most whole samples that a port takes. What is sent ahead must be cut as it will be sent.
  std::size_t piece_bytes() const { return capacity_ - capacity_ % sample_bytes_; }
  /// Sends whole samples through the current port, has them consumed, and moves on to the next.
  void send(std::span<const std::byte> bytes, bool in_background);
  void send_filled(bool in_background);
  /// Sends whole samples from where they lie, and returns when they have crossed.
  void send_pinned(std::span<const std::byte> bytes);

  Device device_, bus_;
  std::size_t sample_bytes_, capacity_;
  Consumer consume_;
  std::deque<transfer::Port> ports_;
  std::size_t current_ = 0, filled_ = 0;
  /// Enqueueing the work on a piece takes half as long as reading the next.
  transfer::Background background_;
};

}  // namespace grism::spectrum
