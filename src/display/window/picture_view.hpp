#pragma once

#include <optional>
#include <utility>

#include "display/window/texture.hpp"

namespace grism::display {

/// Shows a texture in an ImGui window. The wheel zooms about the pointer, and dragging pans.
class PictureView {
 public:
  using Pixel = std::pair<std::size_t, std::size_t>;

  /// Returns the column and the row under the pointer.
  std::optional<Pixel> draw(const Texture& texture, ImVec2 size);

  /// Screen pixels for each of the picture's.
  float zoom() const { return zoom_; }
  void set_zoom(float zoom);
  /// Until the next zoom, the whole picture fills the view.
  void fit() { fitting_ = true; }

 private:
  bool fitting_ = true;
  float zoom_ = 1;
  /// The point of the picture that is in the middle of the view.
  ImVec2 centre_;
};

}  // namespace grism::display
