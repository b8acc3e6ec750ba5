#include "io/numbers.hpp"

#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "support/text.hpp"

namespace grism::io {
namespace {

bool strip_suffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

std::optional<std::uint64_t> parse_count(std::string_view text) {
  const std::optional<double> value = parse_number(text);
  if (!value || *value < 0 || *value > 0x1p53 || *value != std::floor(*value)) return std::nullopt;
  return static_cast<std::uint64_t>(*value);
}

std::optional<double> parse_hertz(std::string_view text) {
  std::string number = lower_case(trimmed(text));
  for (const std::string_view unit : {"hz", "sps", "s/s", "sa/s"}) {
    if (strip_suffix(number, unit)) break;
  }
  const std::size_t prefix = number.find_first_of("kmgt");
  if (prefix == std::string::npos) return parse_number(number);
  const std::size_t exponent = 3 * (std::string_view("kmgt").find(number[prefix]) + 1);
  const std::string decimals(trimmed(std::string_view(number).substr(prefix + 1)));
  std::string whole(trimmed(std::string_view(number).substr(0, prefix)));
  if (!parse_number(whole)) return std::nullopt;
  if (!decimals.empty()) whole += '.' + decimals;
  // Parsed in one go, 433.92M is exactly 433920000; a product would be rounded twice.
  return parse_number(whole + 'e' + std::to_string(exponent));
}

std::optional<double> parse_seconds(std::string_view text) {
  constexpr std::pair<std::string_view, double> units[] = {
      {"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}};
  std::string number = lower_case(trimmed(text));
  for (const auto& [unit, seconds] : units) {
    if (!strip_suffix(number, unit)) continue;
    const std::optional<double> value = parse_number(number);
    if (!value || !std::isfinite(*value * seconds)) return std::nullopt;
    return *value * seconds;
  }
  return parse_number(number);
}

}  // namespace grism::io
