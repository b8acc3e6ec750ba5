#include "image/tiling.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace grism::image {
namespace {

/// Shrinks, step by step, the axis where that adds the least overlap. A core stays at least half
/// as wide as its halo: less would be mostly waste.
std::optional<Extent> largest_core(const Extent& image, const Extent& halo,
                                   const std::function<bool(const Extent&)>& fit, Extent& tile) {
  Extent core = tile = image;
  while (!fit(tile)) {
    std::optional<std::size_t> best;
    std::size_t best_core = 0;
    double least_waste = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (tile[axis] <= 2 * halo[axis] + 1) continue;
      const std::size_t room = tile[axis] - 2 * halo[axis];
      const std::size_t pieces = ceil_div(image[axis], room - ceil_div(room, 8));
      const std::size_t smaller = ceil_div(image[axis], pieces);
      const double waste = static_cast<double>(halo[axis]) / static_cast<double>(smaller);
      if (waste > 2 || (best && waste >= least_waste)) continue;
      best = axis, best_core = smaller, least_waste = waste;
    }
    if (!best) return std::nullopt;
    core[*best] = best_core;
    tile[*best] = best_core + 2 * halo[*best];
  }
  return core;
}

}  // namespace

std::optional<Tiling> cut(const Extent& image, const Extent& halo, bool wraps,
                          const std::function<bool(const Extent&)>& fit) {
  Tiling tiling;
  const std::optional<Extent> core = largest_core(image, halo, fit, tiling.extent);
  if (!core) return std::nullopt;
  Extent counts;
  for (std::size_t axis = 0; axis < 3; ++axis) counts[axis] = ceil_div(image[axis], (*core)[axis]);
  for_each_index(counts, [&](Extent index) {
    Tile& tile = tiling.tiles.emplace_back();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::size_t first = index[axis] * (*core)[axis];
      auto start = static_cast<std::ptrdiff_t>(first - halo[axis]);
      // At the image's own edge the filter does the right thing, so the tile ends there too.
      if (!wraps || counts[axis] == 1) {
        start = std::clamp<std::ptrdiff_t>(
            start, 0, static_cast<std::ptrdiff_t>(image[axis] - tiling.extent[axis]));
      }
      tile.start[axis] = start;
      tile.kept_start[axis] = first - start;
      tile.kept[axis] = std::min((*core)[axis], image[axis] - first);
    }
  });
  return tiling;
}

}  // namespace grism::image
