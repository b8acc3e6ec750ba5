#include "display/resample.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "transfer/threads.hpp"

namespace grism::display {

std::vector<Tap> taps(std::size_t cells, Placement placement, std::size_t pixels,
                      const Axis& axis) {
  const auto pixel_of = [&](double cell) {
    return axis.pixel(placement.first_edge + cell * placement.size);
  };
  std::vector<Tap> result(pixels);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const double middle = pixel_of(cell + 0.5);
    // The last of several bins to a column may reach past the plot, but its bins do not.
    const auto [start, end] = std::minmax({pixel_of(cell), pixel_of(cell + 1.0)});
    if (end <= 0 || start >= pixels) continue;
    Tap& tap = result[static_cast<std::size_t>(std::clamp<double>(middle, 0, pixels - 1))];
    if (tap.end == 0) tap.first = cell;
    tap.end = cell + 1;
  }
  for (std::size_t pixel = 0; pixel < pixels; ++pixel) {
    const double place = (axis.value(pixel + 0.5) - placement.first_edge) / placement.size;
    if (result[pixel].end != 0 || place < 0 || place >= cells) continue;
    const auto cell = static_cast<std::size_t>(place);
    result[pixel] = {cell, cell + 1};
  }
  return result;
}

std::vector<float> resample(std::span<const float> cells, std::size_t columns, Placement across,
                            Placement down, std::size_t width, std::size_t height) {
  const std::vector<Tap> column_taps = taps(columns, across, width);
  const std::vector<Tap> row_taps = taps(cells.size() / columns, down, height);
  std::vector<float> pixels(height * width);
  transfer::in_parallel(height, [&](std::size_t y) {
    for (std::size_t x = 0; x < width; ++x) {
      pixels[y * width + x] = row_taps[y].apply([&](std::size_t row) {
        return column_taps[x].apply([&](std::size_t i) { return cells[row * columns + i]; });
      });
    }
  });
  return pixels;
}

double quantile(std::span<const float> values, double share) {
  // Positive floats are in the order of their bits, so the top ones tell which few need sorting.
  const auto bucket_of = [](float value) { return std::bit_cast<std::uint32_t>(value) >> 16; };
  std::vector<std::size_t> counts(1 << 15);
  for (const float value : values) {
    if (value > 0) ++counts[bucket_of(value)];
  }
  const std::size_t positive = std::reduce(counts.begin(), counts.end());
  if (positive == 0) return 0;
  auto rank = static_cast<std::size_t>(share * (positive - 1));
  std::uint32_t bucket = 0;
  while (rank >= counts[bucket]) rank -= counts[bucket++];
  std::vector<float> near;
  std::ranges::copy_if(values, std::back_inserter(near),
                       [&](float value) { return bucket_of(value) == bucket && value > 0; });
  std::ranges::nth_element(near, near.begin() + static_cast<std::ptrdiff_t>(rank));
  return near[rank];
}

std::vector<Point> outline(std::span<const Point> points) {
  std::vector<Point> kept;
  for (auto first = points.begin(); first != points.end();) {
    const auto end = std::find_if(first, points.end(), [&](const Point& point) {
      return std::floor(point.x) != std::floor(first->x);
    });
    const auto [top, bottom] = std::ranges::minmax_element(first, end, {}, &Point::y);
    kept.push_back(*std::min(top, bottom));
    if (top != bottom) kept.push_back(*std::max(top, bottom));
    first = end;
  }
  return kept;
}

}  // namespace grism::display
