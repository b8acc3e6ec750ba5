#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "grism/device.hpp"

namespace grism {

/// Frame buffers that a producer fills while earlier frames are worked on. The producer and the
/// consumer may be two threads. A buffer is reused only after the work on it has finished.
class GRISM_API CaptureRing {
 public:
  enum class Transport {
    pinned,      ///< The producer writes host memory, which is then copied to the device.
    direct_gma,  ///< A capture card writes the device's memory: `cl_amd_bus_addressable_memory`.
  };

  /// A buffer that is the producer's to fill.
  struct Slot {
    std::size_t index = 0;
    /// With `pinned`: where to write.
    std::span<std::byte> host = {};
    /// With `direct_gma`: the card writes the frame to `bus_address`, and after it `marker` to
    /// `marker_address`.
    std::uint64_t bus_address = 0, marker_address = 0;
    std::uint32_t marker = 0;
  };

  /// Takes `pinned` where the device does not offer `preferred`.
  CaptureRing(const Device& device, std::size_t frame_bytes, std::size_t slots = 3,
              Transport preferred = Transport::pinned);
  CaptureRing(CaptureRing&&) noexcept;
  CaptureRing& operator=(CaptureRing&&) noexcept;
  ~CaptureRing();

  Transport transport() const;

  /// Waits for a free buffer. Empty once the ring is closed.
  std::optional<Slot> acquire();
  /// Hands over the first `bytes` of a slot, or all of it. With `direct_gma` the card need not
  /// have written yet: the device waits for the marker.
  void submit(const Slot& slot, std::optional<std::size_t> bytes = {});
  /// Ends the stream, from either side. What was submitted can still be consumed.
  void close();

  /// Waits for the oldest submitted frame and calls `enqueue`, which puts work on it into the
  /// device's queue. False once the ring is closed and empty.
  bool consume(const std::function<void(cl_mem frame, std::size_t bytes)>& enqueue);
  /// How many frames `consume` has without waiting.
  std::size_t ready() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace grism
