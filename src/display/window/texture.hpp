#pragma once

#include <imgui.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace grism::display {

/// An OpenGL texture of 8-bit RGBA, which must not outlive its window. Enlarged, it shows square
/// pixels. To fill it from a device's memory, give `name()` to a `TextureConverter`.
class Texture {
 public:
  Texture(std::size_t width, std::size_t height);
  Texture(const Texture&) = delete;
  ~Texture();

  /// Replaces whole rows, from `first_row` on.
  void upload(std::span<const std::byte> rows, std::size_t first_row = 0);
  /// Until the next change, drawing it smaller averages pixels where it would skip some.
  void prepare_to_shrink();
  /// Enlarged, it blends neighbouring pixels from now on.
  void enlarge_smoothly();
  /// Coordinates beyond 1 start again from 0, as a scrolling ring of rows needs.
  void wrap_rows();

  std::array<std::uint8_t, 4> pixel(std::size_t x, std::size_t y) const;
  std::size_t width() const { return width_; }
  std::size_t height() const { return height_; }
  unsigned name() const { return name_; }
  ImTextureID id() const;

 private:
  void set(unsigned key, int value) const;

  std::size_t width_, height_;
  unsigned name_ = 0;
};

}  // namespace grism::display
