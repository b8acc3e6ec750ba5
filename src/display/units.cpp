#include "display/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace grism::display {

Prefix Prefix::of(double value) {
  constexpr Prefix falling[] = {{1e12, "T"}, {1e9, "G"},  {1e6, "M"},  {1e3, "k"},
                                {1, ""},     {1e-3, "m"}, {1e-6, "µ"}, {1e-9, "n"}};
  for (const Prefix& prefix : falling) {
    if (std::abs(value) >= prefix.factor) return prefix;
  }
  return {};
}

std::string quantity(double value, std::string_view unit, int digits) {
  const Prefix prefix = Prefix::of(value);
  return fmt::format("{:.{}g} {}{}", value / prefix.factor, digits, prefix.symbol, unit);
}

std::string duration(double seconds) {
  return seconds < 1000 ? quantity(seconds, "s") : fmt::format("{:.0f} s", seconds);
}

double decibels(double power) {
  return 10 * std::log10(std::max(power, 1e-30));
}

}  // namespace grism::display
