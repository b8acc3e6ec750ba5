#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "grism/filters.hpp"
#include "image/correlator.hpp"
#include "image/samples.hpp"
#include "image/tiled_run.hpp"
#include "support/fail.hpp"

namespace grism {
namespace image {
namespace {

/// The mean of the colours.
Grey grey_of(const ImageView& image, const std::string& role) {
  const auto [least, most] = check_image(image, role);
  const std::size_t channels = image.format.channels;
  const std::size_t colours = channels - (image.format.alpha ? 1 : 0);
  Grey grey{extent_of(image.format.shape)};
  const std::size_t width = grey.extent[2], count = count_of(grey.extent);
  grey.values.reserve(count);
  for (std::size_t first = 0; first < count; first += width) {
    const std::vector<double> row = values_of(image, first * channels, width * channels);
    for (std::size_t x = 0; x < width; ++x) {
      double sum = 0;
      for (std::size_t i = 0; i < colours; ++i) sum += row[x * channels + i] / 2 - least / 2;
      grey.values.push_back(least == most ? 0 : static_cast<float>(sum / (most / 2 - least / 2)));
    }
  }
  const auto [darkest, brightest] = std::ranges::minmax(grey.values);
  require(darkest != brightest, "{} is one flat tone, so it has no position to measure", role);
  const double sum = std::accumulate(grey.values.begin(), grey.values.end(), 0.0);
  for (float& value : grey.values) value -= static_cast<float>(sum / static_cast<double>(count));
  return grey;
}

/// Each pixel is the mean of `bin` pixels, the first of which is at `start`.
Grey part_of(const Grey& grey, const Extent& start, const Extent& extent, const Extent& bin) {
  Grey part{extent};
  part.values.reserve(count_of(extent));
  for_each_index(extent, [&](Extent at) {
    float sum = 0;
    for_each_index(bin, [&](Extent place) {
      for (std::size_t axis = 0; axis < 3; ++axis)
        place[axis] += start[axis] + at[axis] * bin[axis];
      sum += grey.values[offset_in(grey.extent, place)];
    });
    part.values.push_back(sum / static_cast<float>(count_of(bin)));
  });
  return part;
}

/// The pixels that two images share at a shift.
struct Overlap {
  Overlap(const Extent& image, const Shift& shift) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto distance =
          std::min<std::size_t>(std::lround(std::abs(shift[axis])), image[axis] - 1);
      (shift[axis] < 0 ? in_a : in_b)[axis] = distance;
      extent[axis] = image[axis] - distance;
    }
  }

  Extent in_a = {}, in_b = {}, extent = {};
};

struct Likeness {
  Means means;
  /// Pearson's coefficient.
  double correlation;
};

/// From a sample of the pixels, where there are many.
Likeness likeness(const Grey& a, const Grey& b, const Overlap& overlap) {
  const std::size_t count = count_of(overlap.extent);
  const std::size_t first_a = offset_in(a.extent, overlap.in_a);
  const std::size_t first_b = offset_in(a.extent, overlap.in_b);
  const std::size_t step = (count >> 20) + 1;
  std::minstd_rand jitter(1);
  double n = 0, x = 0, y = 0, xx = 0, yy = 0, xy = 0;
  for (std::size_t first = 0; first + step <= count; first += step, ++n) {
    const std::size_t i = first + jitter() % step, row = i / overlap.extent[2];
    const std::size_t at = offset_in(
        a.extent, {row / overlap.extent[1], row % overlap.extent[1], i % overlap.extent[2]});
    const double p = a.values[first_a + at], q = b.values[first_b + at];
    x += p, y += q, xx += p * p, yy += q * q, xy += p * q;
  }
  const double a_spread = xx - x * x / n, b_spread = yy - y * y / n;
  const bool flat = a_spread <= 1e-9 * xx || b_spread <= 1e-9 * yy;
  return {{x / n, y / n},
          flat ? 0 : std::clamp((xy - x * y / n) / std::sqrt(a_spread * b_spread), -1.0, 1.0)};
}

Shift refined(const Correlator& correlator, const Grey& a, const Grey& b, const Shift& start) {
  return correlator.refine(start, likeness(a, b, {a.extent, start}).means);
}

/// A peak gives the shift modulo the size; the overlap tells which of those shifts it is.
Shift coarse_shift(const Correlator& correlator, const Grey& a, const Grey& b) {
  Shift best = {};
  double best_score = -HUGE_VAL;
  for (const double whitening : {0.5, 1.0}) {
    const Extent peak = correlator.peak(whitening);
    for_each_index({2, 2, 2}, [&](Extent backwards) {
      Shift shift;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        if (backwards[axis] != 0 && peak[axis] == 0) return;
        shift[axis] =
            static_cast<double>(peak[axis]) - static_cast<double>(backwards[axis] * a.extent[axis]);
      }
      const Overlap overlap(a.extent, shift);
      const double share =
          static_cast<double>(count_of(overlap.extent)) / static_cast<double>(a.values.size());
      // A small overlap correlates by chance more easily.
      const double score = likeness(a, b, overlap).correlation * std::pow(share, 0.25);
      if (score > best_score) best = shift, best_score = score;
    });
  }
  return best;
}

Shift shift_between(const Device& device, const Grey& a, const Grey& b, std::size_t budget) {
  Extent small = a.extent, bin = {1, 1, 1};
  while (Correlator::bytes_for(small) > budget) {
    const std::size_t longest = std::ranges::max_element(small) - small.begin();
    if (small[longest] < 64) {
      fail(Error::Kind::unsupported, "{} bytes of memory on {} are too few to register images",
           budget, device.info().name);
    }
    small[longest] /= 2;
    bin[longest] *= 2;
  }
  if (small == a.extent) {
    const Correlator correlator(device, a, b);
    return refined(correlator, a, b, coarse_shift(correlator, a, b));
  }

  // Shrunken images give the shift roughly, and one tile from the middle of the overlap the rest.
  Shift shift =
      shift_between(device, part_of(a, {}, small, bin), part_of(b, {}, small, bin), budget);
  for (std::size_t axis = 0; axis < 3; ++axis) shift[axis] *= static_cast<double>(bin[axis]);
  Overlap overlap(a.extent, shift);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    small[axis] = std::min(small[axis], overlap.extent[axis]);
    overlap.in_a[axis] += (overlap.extent[axis] - small[axis]) / 2;
    overlap.in_b[axis] += (overlap.extent[axis] - small[axis]) / 2;
  }
  if (count_of(small) == 1) return shift;
  Shift rest;
  for (std::size_t axis = 0; axis < 3; ++axis) rest[axis] = shift[axis] - std::round(shift[axis]);
  const Grey a_tile = part_of(a, overlap.in_a, small, {1, 1, 1});
  const Grey b_tile = part_of(b, overlap.in_b, small, {1, 1, 1});
  rest = refined({device, a_tile, b_tile}, a_tile, b_tile, rest);
  for (std::size_t axis = 0; axis < 3; ++axis) shift[axis] = std::round(shift[axis]) + rest[axis];
  return shift;
}

}  // namespace
}  // namespace image

Registration register_images(const Device& device, const ImageView& a, const ImageView& b,
                             std::size_t memory) {
  require(a.format.shape == b.format.shape,
          "the images must have one size, but the first is {} and the second {}",
          image::shape_text(a.format.shape), image::shape_text(b.format.shape));
  const image::Grey first = image::grey_of(a, "the first image");
  const image::Grey second = image::grey_of(b, "the second image");
  const image::Shift shift = image::shift_between(
      device, first, second,
      std::min(image::memory_budget(device, memory), 3 * device.info().max_allocation));
  Registration found{{shift.end() - std::ssize(a.format.shape), shift.end()},
                     image::likeness(first, second, {first.extent, shift}).correlation};
  // Further digits are noise. Adding 0 turns -0 into 0.
  for (double& pixels : found.shift) pixels = std::round(pixels * 1000) / 1000 + 0.0;
  return found;
}

}  // namespace grism
