#include "display/colours.hpp"

#include <algorithm>
#include <cmath>

namespace grism::display {

const std::map<std::string, ColourMap>& ColourMap::all() {
  static const std::map<std::string, ColourMap> maps = {
      {"ocean", ColourMap({0x141C3C, 0x1C3178, 0x1F5CA8, 0x1F96A8, 0x5CCB82, 0xEAF77A})},
      {"ember", ColourMap({0x07081A, 0x35186A, 0x8A2478, 0xD8484E, 0xF89A28, 0xFDF6B4})},
      {"phosphor", ColourMap({0x06140C, 0x0B3D1E, 0x12702F, 0x25A845, 0x6FE070, 0xE6FFD8})},
      {"rainbow", ColourMap({0x0A0C38, 0x1C4FD8, 0x14BFD0, 0x4FD83C, 0xF8DC28, 0xF03020})},
      {"grey", ColourMap({0x101010, 0x404040, 0x707070, 0xA0A0A0, 0xD0D0D0, 0xFFFFFF})}};
  return maps;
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
