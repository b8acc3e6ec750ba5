#pragma once

#include <imgui.h>

#include <span>
#include <string>

#include "display/colours.hpp"
#include "display/layout.hpp"
#include "display/resample.hpp"

namespace grism::display {

namespace ink {
constexpr Colour text = 0xE4E8F0, faint = 0x8E97AB, edge = 0x343A4A, chrome = 0x171A23,
                 accent = 0x5AB0FF, marker = 0xFFD84A, band = 0x6FE3B4, trigger = 0xFF8AE2,
                 alarm = 0xFF6B5E;
}

ImU32 imgui_colour(Colour colour, double opacity = 1);

inline ImVec2 imgui_point(Point point) {
  return {static_cast<float>(point.x), static_cast<float>(point.y)};
}

/// Draws into the current ImGui window, in the terms of `Box` and `Point`.
class Pen {
 public:
  /// Shares of a text's size that lie left of and above its point.
  struct Anchor {
    double across = 0, down = 0.5;
  };

  explicit Pen(double scale) : scale(scale), list_(*ImGui::GetWindowDrawList()) {}

  void fill(const Box& box, Colour colour, double opacity = 1, double rounding = 0) const;
  /// Just outside the box.
  void frame(const Box& box, Colour colour, double opacity = 1) const;
  /// Crisp lines of one point's width.
  void upright(double x, double top, double bottom, Colour colour, double opacity = 1) const;
  void level(double y, double left, double right, Colour colour, double opacity = 1) const;
  /// Antialiased.
  void line(std::span<const Point> points, Colour colour, double width, double opacity = 1) const;
  void triangle(Point a, Point b, Point c, Colour colour) const;
  /// Returns the text's box.
  Box text(Point point, const std::string& words, Colour colour, Anchor anchor) const;
  /// Text on a dark plate, kept within `room`. Returns the plate.
  Box plate(Point point, const std::string& words, Colour colour, Anchor anchor,
            const Box& room) const;
  void image(const Box& box, ImTextureID texture, double top_share, double bottom_share) const;
  void clip(const Box& box) const;
  void unclip() const { list_.PopClipRect(); }

  const double scale;

 private:
  ImDrawList& list_;
};

}  // namespace grism::display
