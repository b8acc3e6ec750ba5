#pragma once

#include "grism/pixels.hpp"
#include "io/bytes.hpp"

namespace grism::io {

/// Frames without a header, in a file or a pipe. A length that is no whole number of frames is
/// an error: for a file at once, and for a pipe at its end.
class RawFrames {
 public:
  /// "-" is standard input. What follows the first `limit` frames is ignored.
  RawFrames(const std::string& path, const FrameLayout& layout, std::optional<std::size_t> limit);

  /// A pipe has none.
  std::optional<std::size_t> count() const { return count_; }
  /// Reads as many frames as `into` holds, or fewer at the end, and returns how many. A pipe must
  /// be read in order.
  std::size_t read(std::size_t first, std::span<std::byte> into);

 private:
  std::size_t frames_in(std::uint64_t length) const;

  std::string name_;
  FrameLayout layout_;
  std::size_t frame_bytes_;
  std::shared_ptr<Bytes> bytes_;
  std::size_t limit_;
  std::optional<std::size_t> count_;
};

}  // namespace grism::io
