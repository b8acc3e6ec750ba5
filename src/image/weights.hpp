#pragma once

#include <string>

#include "grism/image.hpp"
#include "image/volume.hpp"

namespace grism::image {

/// A kernel or a PSF. Every length is odd, so that the centre stays put when it is mirrored.
struct Weights {
  Extent extent = {1, 1, 1};
  std::vector<double> values;

  /// Checks `kernel` for use on `image`, and drops any border of zeros.
  static Weights of(const ImageView& kernel, const ImageFormat& image, const std::string& role);

  std::size_t radius(std::size_t axis) const { return extent[axis] / 2; }
  /// The first axis along which the weights spread. Those before it are a batch.
  std::size_t first_axis() const;
  Weights mirrored() const { return {extent, {values.rbegin(), values.rend()}}; }
  /// Wound round an array of size `period`, with the centre at its first element.
  std::vector<double> wound(const Extent& period) const;
};

}  // namespace grism::image
