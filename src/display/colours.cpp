#include "display/colours.hpp"

#include <algorithm>
#include <cmath>

namespace grism::display {

const ColourMap& ColourMap::density() {
  static const ColourMap map({0x141C3C, 0x1C3178, 0x1F5CA8, 0x1F96A8, 0x5CCB82, 0xEAF77A});
  return map;
}

const ColourMap& ColourMap::waterfall() {
  static const ColourMap map({0x07081A, 0x35186A, 0x8A2478, 0xD8484E, 0xF89A28, 0xFDF6B4});
  return map;
}

ColourMap::ColourMap(const Stops& stops) {
  for (std::size_t i = 0; i < table_.size(); ++i) {
    const double place = static_cast<double>(i) / (table_.size() - 1) * (stops.size() - 1);
    const std::size_t stop = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    table_[i] = 0;
    for (const int shift : {0, 8, 16}) {
      const double part =
          std::lerp(stops[stop] >> shift & 255, stops[stop + 1] >> shift & 255, place - stop);
      table_[i] |= static_cast<Colour>(std::lround(part)) << shift;
    }
  }
}

Colour ColourMap::operator()(double share) const {
  return table_[share > 0 ? std::lround(std::min(share, 1.0) * (table_.size() - 1)) : 0];
}

}  // namespace grism::display
