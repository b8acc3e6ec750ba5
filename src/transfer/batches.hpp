#pragma once

#include <functional>
#include <span>

#include "grism/device.hpp"

namespace grism::transfer {

/// Items of one size, such as frames, that go from a reader through the device to a writer.
struct Batches {
  /// Of one item, and the most items that are taken at once.
  std::size_t input_bytes = 0, output_bytes = 0, most_items = 1;
  /// Puts whole items at the start of the memory and returns how many, which is 0 at the end.
  std::function<std::size_t(std::span<std::byte> room)> read;
  /// Puts all the work on them in the device's queue.
  std::function<void(cl_mem input, cl_mem output, std::size_t items)> enqueue;
  std::function<void(std::span<const std::byte> results, std::size_t items)> write;
  /// Batches under way at once, each with memory of its own. Above 1, `read`, `enqueue` and
  /// `write` have a thread each, and the failure of another is reported only when `read` has
  /// returned. So a source that may stay silent for long needs 1.
  std::size_t depth = 3;
};

/// Reading, uploading, computing, downloading and writing overlap. Results are written in order, on
/// the caller's thread. If reading fails, all that was read before is written first.
void stream(const Device& device, const Batches& batches);

}  // namespace grism::transfer
