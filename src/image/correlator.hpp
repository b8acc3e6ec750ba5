#pragma once

#include "grism/plan.hpp"
#include "image/volume.hpp"

namespace grism::image {

using Shift = std::array<double, 3>;

/// Of each image where they overlap. Left in, the window would turn them into a false feature.
using Means = std::array<double, 2>;

/// One grey channel, with a mean of 0 and values of about 1.
struct Grey {
  Extent extent = {1, 1, 1};
  std::vector<float> values;
};

/// Phase correlation of two images of one size, which it keeps on the device.
class Correlator {
 public:
  Correlator(const Device& device, const Grey& a, const Grey& b);

  /// Of device memory.
  static std::size_t bytes_for(const Extent& extent);

  /// The whole-pixel shift that correlates best, modulo the size. A `whitening` of 1 keeps only
  /// the phases of the cross spectrum, and 0 would keep its magnitudes as they are.
  Extent peak(double whitening) const;
  /// The shift of the peak that is next to `start`.
  Shift refine(Shift start, const Means& means) const;

 private:
  /// Leaves in `surface_` the correlation of the parts that overlap at `shift`, with that shift
  /// at its origin.
  void correlate(const Shift& shift, const Means& means, double whitening) const;
  float surface_at(const Extent& place) const;

  Device device_;
  Extent extent_;
  Plan forward_, inverse_;
  Buffer a_, b_, a_spectrum_, b_spectrum_, surface_;
};

}  // namespace grism::image
