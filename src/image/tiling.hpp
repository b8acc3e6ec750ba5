#pragma once

#include <functional>
#include <optional>

#include "image/volume.hpp"

namespace grism::image {

/// A part of an image that is filtered as if it were the whole. Near a cut that gives wrong
/// values, so tiles overlap and only a core of each is kept.
struct Tile {
  /// In the image. Only for one that wraps around may a tile reach past its ends.
  Point start = {};
  /// The core, within the tile.
  Extent kept_start = {}, kept = {};
};

/// All tiles have one size, so that they share one compiled filter.
struct Tiling {
  Extent extent = {};
  std::vector<Tile> tiles;
};

/// Tiles that `fit`, with cores at least `halo` from every cut; none if the halo is too wide.
std::optional<Tiling> cut(const Extent& image, const Extent& halo, bool wraps,
                          const std::function<bool(const Extent&)>& fit);

}  // namespace grism::image
