#pragma once

#include <optional>

#include "grism/image.hpp"
#include "grism/pixels.hpp"
#include "support/files.hpp"

namespace grism::io {

/// Writes frames as `path` asks: raw; as an image, or a stack in TIFF or .npy; or, for a name such
/// as "frame%04d.png", each to an image of its own, counting from 1.
class FrameWriter {
 public:
  /// `wanted` is a pixel format, or empty for rgba or else what keeps the source's depth.
  /// `frames` is how many will come, where that is known.
  FrameWriter(std::string path, const FrameLayout& source, const std::string& wanted,
              std::optional<std::size_t> frames);

  /// What `write` takes. An image file has an order of channels of its own.
  const FrameLayout& layout() const { return layout_; }
  void write(std::span<const std::byte> frames);
  void finish();

 private:
  void check_count(std::size_t frames) const;

  std::string path_;
  FrameLayout layout_;
  std::optional<OutputFile> raw_;
  Image image_;
  std::size_t written_ = 0;
};

}  // namespace grism::io
