#include "spectrum/trigger.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace grism::spectrum {
namespace {

constexpr float never = std::numeric_limits<float>::infinity();

float power_of(double dbfs) {
  return static_cast<float>(std::pow(10, std::clamp(dbfs, -370.0, 370.0) / 10));
}

bool covers(const BinAxis& bins, double hertz) {
  return hertz >= bins.low() && hertz <= bins.high();
}

void apply(const Mask& mask, const BinAxis& bins, std::vector<float>& lower) {
  const auto lower_to = [&](std::size_t bin, double dbfs) {
    lower[bin] = std::min(lower[bin], power_of(dbfs));
  };
  for (std::size_t i = 0; i < mask.points.size(); ++i) {
    const Mask::Point& to = mask.points[i];
    // A notch narrower than a bin still counts.
    if (covers(bins, to.hertz)) lower_to(bins.nearest(to.hertz), to.dbfs);
    if (i == 0) continue;
    const Mask::Point& from = mask.points[i - 1];
    for (std::size_t bin = bins.nearest(from.hertz); bin <= bins.nearest(to.hertz); ++bin) {
      const double along = (bins.frequency(bin) - from.hertz) / (to.hertz - from.hertz);
      if (along > 0 && along < 1) lower_to(bin, std::lerp(from.dbfs, to.dbfs, along));
    }
  }
}

}  // namespace

Mask Mask::above(std::span<const float> powers, const BinAxis& bins, double margin_db) {
  // Carriers drift a little, and a short stretch of noise shows only some of its peaks.
  constexpr std::size_t reach = 2;
  Mask mask;
  for (std::size_t bin = 0; bin < powers.size(); ++bin) {
    const float most = *std::max_element(powers.begin() + (bin - std::min(bin, reach)),
                                         powers.begin() + std::min(bin + reach + 1, powers.size()));
    mask.points.push_back(
        {bins.frequency(bin), 10 * std::log10(std::max<double>(most, 1e-30)) + margin_db});
  }
  return mask;
}

void Mask::draw(Point from, Point to) {
  if (from.hertz > to.hertz) std::swap(from, to);
  const auto first = std::ranges::lower_bound(points, from.hertz, {}, &Point::hertz);
  const auto end = std::ranges::upper_bound(points, to.hertz, {}, &Point::hertz);
  const auto place = points.insert(points.erase(first, end), to);
  if (from.hertz < to.hertz) points.insert(place, from);
}

Bounds::Bounds(const Trigger& trigger, const Mask& mask, const BinAxis& bins)
    : lower(bins.count, never), upper(never) {
  using Kind = Trigger::Kind;
  if (trigger.kind == Kind::level) std::ranges::fill(lower, power_of(trigger.level_dbfs));
  if (trigger.kind == Kind::mask || trigger.kind == Kind::learned) apply(mask, bins, lower);
  if (trigger.kind == Kind::density) {
    const Trigger::Region& region = trigger.region;
    apply({{{region.low_hz, region.bottom_dbfs}, {region.high_hz, region.bottom_dbfs}}}, bins,
          lower);
    upper = power_of(region.top_dbfs);
  }
}

bool Bounds::tests_nothing() const {
  return std::ranges::all_of(lower, [&](float power) { return power >= upper; });
}

}  // namespace grism::spectrum
