#pragma once

#include <array>
#include <cstdint>

namespace grism::display {

/// 0xRRGGBB
using Colour = std::uint32_t;

/// Both maps grow steadily lighter, so they survive printing in grey and colour blindness.
class ColourMap {
 public:
  static const ColourMap& density();
  static const ColourMap& waterfall();

  /// `share` is held to 0 to 1.
  Colour operator()(double share) const;

 private:
  using Stops = std::array<Colour, 6>;
  explicit ColourMap(const Stops& stops);

  std::array<Colour, 256> table_;
};

}  // namespace grism::display
