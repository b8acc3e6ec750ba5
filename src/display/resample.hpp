#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "display/axis.hpp"

/// Fitting bins and cells to pixels. Shrinking never loses a peak, and enlarging invents no level.
namespace grism::display {

/// Along one direction: cell n reaches from `first_edge + n * size` to the next, in pixels from
/// the start of the plot. `size` may be negative.
struct Placement {
  double first_edge = 0, size = 1;
};

/// The cells that make one pixel: the largest of those whose middles lie in it, or else the one
/// that it lies in. With none, it is negative.
struct Tap {
  std::size_t first = 0, end = 0;

  template <class Cell>
  float apply(Cell cell) const {
    float largest = -1;
    for (std::size_t i = first; i < end; ++i) largest = std::max(largest, cell(i));
    return largest;
  }
};

/// On the axis, whose pixels start at 0, cell n reaches from `first_edge + n * size` to the next.
std::vector<Tap> taps(std::size_t cells, Placement placement, std::size_t pixels,
                      const Axis& axis = {});

/// `cells` are `[row][column]` and so is the result. Negative cells hold nothing, and pixels
/// with nothing in them are negative.
std::vector<float> resample(std::span<const float> cells, std::size_t columns, Placement across,
                            Placement down, std::size_t width, std::size_t height);

/// The value that `share` of the positive ones lie under, or 0 if there are none.
double quantile(std::span<const float> values, double share);

struct Point {
  double x = 0, y = 0;
};

/// Of points that go from left to right, the highest and the lowest in each column of pixels.
std::vector<Point> outline(std::span<const Point> points);

}  // namespace grism::display
