#include "display/window/picture_view.hpp"

#include <algorithm>
#include <cmath>

namespace grism::display {

void PictureView::set_zoom(float zoom) {
  fitting_ = false;
  zoom_ = std::clamp(zoom, 1.0F / 64, 256.0F);
}

std::optional<PictureView::Pixel> PictureView::draw(const Texture& texture, ImVec2 size) {
  if (size.x < 1 || size.y < 1) return std::nullopt;
  const ImGuiIO& io = ImGui::GetIO();
  const float density = io.DisplayFramebufferScale.x;
  const ImVec2 picture(static_cast<float>(texture.width()), static_cast<float>(texture.height()));
  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 middle(corner.x + size.x / 2, corner.y + size.y / 2);
  ImGui::InvisibleButton("picture", size);
  const bool pointed_at = ImGui::IsItemHovered();

  if (pointed_at && io.MouseWheel != 0) {
    const float before = density / zoom_;
    set_zoom(zoom_ * std::exp2(io.MouseWheel / 2));
    centre_.x += (io.MousePos.x - middle.x) * (before - density / zoom_);
    centre_.y += (io.MousePos.y - middle.y) * (before - density / zoom_);
  }
  if (fitting_) zoom_ = density * std::min(size.x / picture.x, size.y / picture.y);
  const float scale = zoom_ / density;
  if (ImGui::IsItemActive() && !ImGui::IsItemActivated()) {
    centre_ = {centre_.x - io.MouseDelta.x / scale, centre_.y - io.MouseDelta.y / scale};
  }
  const auto keep_in_view = [&](float centre, float length, float room) {
    const float half = std::min(room / scale, length) / 2;
    return std::clamp(centre, half, length - half);
  };
  centre_ = {keep_in_view(centre_.x, picture.x, size.x),
             keep_in_view(centre_.y, picture.y, size.y)};

  // On whole pixels, so that a zoom of 1 shows the picture exactly.
  const ImVec2 origin(std::round(middle.x - centre_.x * scale),
                      std::round(middle.y - centre_.y * scale));
  ImDrawList& list = *ImGui::GetWindowDrawList();
  list.PushClipRect(corner, {corner.x + size.x, corner.y + size.y});
  list.AddImage(texture.id(), origin, {origin.x + picture.x * scale, origin.y + picture.y * scale});
  list.PopClipRect();

  const ImVec2 at((io.MousePos.x + 0.5F - origin.x) / scale,
                  (io.MousePos.y + 0.5F - origin.y) / scale);
  if (!pointed_at || at.x < 0 || at.y < 0 || at.x >= picture.x || at.y >= picture.y)
    return std::nullopt;
  return Pixel(static_cast<std::size_t>(at.x), static_cast<std::size_t>(at.y));
}

}  // namespace grism::display
