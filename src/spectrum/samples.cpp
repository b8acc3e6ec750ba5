#include "grism/samples.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace grism {
namespace {

struct ComponentFacts {
  std::string_view name;
  std::size_t bytes;
};

/// In the order of `SampleFormat::Component`.
constexpr ComponentFacts components[] = {{"u8", 1},  {"i8", 1},  {"u16", 2}, {"i16", 2}, {"i24", 3},
                                         {"u32", 4}, {"i32", 4}, {"f32", 4}, {"f64", 8}};

/// Names that follow no rule. URH counts the bits of both components; NumPy does too.
constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"cfile", "cf32"},      {"complex", "cf32"},    {"complex16u", "cu8"}, {"complex16s", "ci8"},
    {"complex32u", "cu16"}, {"complex32s", "ci16"}, {"complex64", "cf32"}, {"complex128", "cf64"},
    {"c8", "ci8"},          {"c16", "ci16"}};

}  // namespace

std::optional<SampleFormat> SampleFormat::parse(std::string_view name) {
  std::string text = lower_case(name);
  for (const auto& [alias, meaning] : aliases) {
    if (text == alias) text = meaning;
  }
  SampleFormat format;
  if (text.ends_with("le") || text.ends_with("be")) {
    format.big_endian = text.ends_with("be");
    text.resize(text.size() - 2);
    if (text.ends_with('_') || text.ends_with('-')) text.pop_back();
  }
  if (text.size() < 3) return std::nullopt;
  if (text[1] == 'c') std::swap(text[0], text[1]);  // UHD's order: sc16, fc32
  if (text[0] != 'c' && text[0] != 'r') return std::nullopt;
  if (text[1] == 's') text[1] = 'i';
  const auto* found = std::ranges::find(components, text.substr(1), &ComponentFacts::name);
  if (found == std::end(components)) return std::nullopt;
  format.component = static_cast<Component>(found - components);
  format.complex = text[0] == 'c';
  if (found->bytes == 1) format.big_endian = false;
  return format;
}

std::string SampleFormat::name() const {
  const ComponentFacts& facts = components[static_cast<int>(component)];
  std::string text = complex ? "c" : "r";
  text += facts.name;
  if (facts.bytes > 1) text += big_endian ? "_be" : "_le";
  return text;
}

std::size_t SampleFormat::bytes() const {
  return components[static_cast<int>(component)].bytes * (complex ? 2 : 1);
}

}  // namespace grism
