#include "display/window/analyser/pen.hpp"

#include <algorithm>
#include <cmath>

namespace grism::display {
namespace {

ImVec2 top_left(const Box& box) {
  return imgui_point({box.left, box.top});
}

ImVec2 bottom_right(const Box& box) {
  return imgui_point({box.right, box.bottom});
}

Box box_of(Point point, const std::string& words, Pen::Anchor anchor, double margin) {
  const ImVec2 size = ImGui::CalcTextSize(words.c_str());
  const double width = size.x + 3 * margin, height = size.y + 2 * margin;
  const double left = std::round(point.x - anchor.across * width);
  const double top = std::round(point.y - anchor.down * height);
  return {left, top, left + width, top + height};
}

}  // namespace

ImU32 imgui_colour(Colour colour, double opacity) {
  return IM_COL32(colour >> 16 & 255, colour >> 8 & 255, colour & 255, std::lround(255 * opacity));
}

void Pen::fill(const Box& box, Colour colour, double opacity, double rounding) const {
  list_.AddRectFilled(top_left(box), bottom_right(box), imgui_colour(colour, opacity),
                      static_cast<float>(rounding * scale));
}

void Pen::frame(const Box& box, Colour colour, double opacity) const {
  const double width = std::floor(std::max(scale, 1.0));
  for (const double y : {box.top - width, box.bottom}) {
    level(y, box.left - width, box.right + width, colour, opacity);
  }
  for (const double x : {box.left - width, box.right})
    upright(x, box.top, box.bottom, colour, opacity);
}

void Pen::upright(double x, double top, double bottom, Colour colour, double opacity) const {
  const double left = std::floor(x);
  fill({left, top, left + std::floor(std::max(scale, 1.0)), bottom}, colour, opacity);
}

void Pen::level(double y, double left, double right, Colour colour, double opacity) const {
  const double top = std::floor(y);
  fill({left, top, right, top + std::floor(std::max(scale, 1.0))}, colour, opacity);
}

// Piece by piece: ImGui's joins overshoot at a sharp peak, which would misstate its level.
void Pen::line(std::span<const Point> points, Colour colour, double width, double opacity) const {
  const ImU32 shade = imgui_colour(colour, opacity);
  for (std::size_t i = 1; i < points.size(); ++i) {
    const ImVec2 ends[] = {imgui_point(points[i - 1]), imgui_point(points[i])};
    list_.AddPolyline(ends, 2, shade, 0, static_cast<float>(width * scale));
  }
}

void Pen::triangle(Point a, Point b, Point c, Colour colour) const {
  list_.AddTriangleFilled(imgui_point(a), imgui_point(b), imgui_point(c), imgui_colour(colour));
}

Box Pen::text(Point point, const std::string& words, Colour colour, Anchor anchor) const {
  const Box box = box_of(point, words, anchor, 0);
  list_.AddText(top_left(box), imgui_colour(colour), words.c_str());
  return box;
}

Box Pen::plate(Point point, const std::string& words, Colour colour, Anchor anchor,
               const Box& room) const {
  const double margin = 4 * scale;
  Box box = box_of(point, words, anchor, margin);
  const double across = std::max(std::min(room.right - box.right, 0.0), room.left - box.left);
  const double down = std::max(std::min(room.bottom - box.bottom, 0.0), room.top - box.top);
  box = {box.left + across, box.top + down, box.right + across, box.bottom + down};
  fill(box, 0x05060C, 0.85, 4);
  text({box.left + 1.5 * margin, box.top + margin}, words, colour, {0, 0});
  return box;
}

void Pen::image(const Box& box, ImTextureID texture, double top_share, double bottom_share) const {
  list_.AddImage(texture, top_left(box), bottom_right(box), imgui_point({0, top_share}),
                 imgui_point({1, bottom_share}));
}

void Pen::clip(const Box& box) const {
  list_.PushClipRect(top_left(box), bottom_right(box), true);
}

}  // namespace grism::display
