#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

/// Numbers as people type them, whatever the locale. Results are always finite.
namespace grism::io {

/// `0.75`, `-3`, `1e6`.
std::optional<double> parse_number(std::string_view text);

/// A whole number that is not negative: `1024`, `1e6`.
std::optional<std::uint64_t> parse_count(std::string_view text);

/// A frequency or a sample rate: `100e6`, `100M`, `2.4 GHz`, `250k`, `2M4`, `10MS/s`, `2Msps`.
/// Letter case is ignored, so `m` is mega too.
std::optional<double> parse_hertz(std::string_view text);

/// `1.5`, `1.5s`, `20ms`, `100us`, `2min`, `1h`.
std::optional<double> parse_seconds(std::string_view text);

}  // namespace grism::io
