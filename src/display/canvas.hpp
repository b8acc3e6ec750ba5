#pragma once

#include <memory>
#include <span>
#include <string>

#include "display/colours.hpp"
#include "display/layout.hpp"
#include "display/resample.hpp"

struct _cairo;

namespace grism::display {

/// Antialiased drawing into memory. All measures are pixels.
class Canvas {
 public:
  struct Text {
    double size = 12;
    Colour colour = 0;
    double anchor = 0;  ///< 0 puts the text's start at the point, 0.5 its middle and 1 its end.
    bool bold = false, upwards = false;
  };

  Canvas(std::size_t width, std::size_t height, Colour background);

  void fill(const Box& box, Colour colour, double opacity = 1);
  /// Just outside the box.
  void frame(const Box& box, Colour colour, double width, double opacity = 1);
  void line(std::span<const Point> points, Colour colour, double width, double opacity = 1);
  /// One colour for each pixel of the box, `[row][column]`.
  void image(const Box& box, std::span<const Colour> pixels);
  /// The point is halfway up a digit. Returns the text's width.
  double text(Point point, const std::string& words, const Text& style);
  double text_width(const std::string& words, const Text& style);
  /// As much as fits in `width`, with an ellipsis for the rest.
  std::string shortened(std::string words, const Text& style, double width);

  /// Until `unclip`, nothing is drawn outside the box.
  void clip(const Box& box);
  void unclip();

  Colour pixel(std::size_t x, std::size_t y) const;
  std::string png() const;

 private:
  std::unique_ptr<_cairo, void (*)(_cairo*)> cairo_;
};

}  // namespace grism::display
