#pragma once

#include <span>
#include <vector>

/// Fitting bins and cells to pixels. Shrinking never loses a peak; enlarging is smooth.
namespace grism::display {

/// Along one direction: cell n reaches from `first_edge + n * size` to the next, in pixels from
/// the start of the plot. `size` may be negative.
struct Placement {
  double first_edge = 0, size = 1;
};

/// `cells` are `[row][column]` and so is the result. Negative cells hold nothing, and pixels
/// with nothing in them are negative.
std::vector<float> resample(std::span<const float> cells, std::size_t columns, Placement across,
                            Placement down, std::size_t width, std::size_t height);

struct Point {
  double x = 0, y = 0;
};

/// Of points that go from left to right, the highest and the lowest in each column of pixels.
std::vector<Point> outline(std::span<const Point> points);

}  // namespace grism::display
