#pragma once

#include <string>

#include "grism/pixels.hpp"
#include "image/pixel_format.hpp"

namespace grism::image {

/// The part of a frame that one work-item converts: whole blocks and whole words on both sides.
struct Run {
  Run(const PixelFormat& from, int rows);

  /// Of one row of the run, in one plane.
  int bytes(const PixelFormat& format, std::size_t plane) const;
  /// The widest access, up to 16 bytes, that those bytes divide into.
  int unit(const PixelFormat& format, std::size_t plane) const;

  int pixels, rows;
};

/// convert.cl, with the two formats spelled out for it. Sizes, pitches, levels and matrices are
/// arguments, so they never cost another build.
std::string conversion_source(const Conversion& conversion, const Run& run, bool to_texture);

}  // namespace grism::image
