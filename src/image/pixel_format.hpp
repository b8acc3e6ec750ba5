#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace grism::image {

/// A run of bits in one plane's block, counted from the lowest bit of its first byte.
struct Bits {
  int first = 0, count = 0, plane = 0;
};

/// Where one code is. Some formats keep its lowest bits apart from the rest.
struct Code {
  Bits high = {}, low = {};

  int depth() const { return high.count + low.count; }
};

/// R, G, B, A; Y, Cb, Cr; or grey alone. A code of no bits is absent.
using PixelCodes = std::array<Code, 4>;

/// A row of each plane is a series of equal blocks, and one block of each holds a few pixels.
struct PixelFormat {
  enum class Model { gray, rgb, yuv, bayer };
  struct Plane {
    int block_bytes = 0;
    int rows_shared = 1;  ///< How many rows of the picture use one row of the plane.
  };

  std::string name;
  std::vector<std::string> aliases;
  Model model = Model::rgb;
  std::vector<Plane> planes;
  std::vector<PixelCodes> block;
  bool floating = false;
  /// Rows without a stated pitch follow each other bit by bit, and may start inside a byte.
  bool bit_stream = false;
  /// Rows without a stated pitch are padded to a multiple of this.
  int row_alignment = 1;
  /// The red pixel of a Bayer mosaic's top-left cell.
  int red_column = 0, red_row = 0;

  int block_pixels() const { return static_cast<int>(block.size()); }
  int depth(int channel) const { return block[0][channel].depth(); }
  bool writable() const;
};

const std::vector<PixelFormat>& pixel_formats();

/// By name or alias, in any letter case. The error for an unknown one lists the names.
const PixelFormat& pixel_format(std::string_view name);

}  // namespace grism::image
