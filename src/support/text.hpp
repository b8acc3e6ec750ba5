#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <vector>

namespace grism {

/// ASCII only, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

inline std::string joined(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, ", "));
}

inline void replace_all(std::string& text, std::string_view old, std::string_view fresh) {
  std::string result;
  std::size_t start = 0;
  for (std::size_t at = 0; (at = text.find(old, start)) != std::string::npos;) {
    result.append(text, start, at - start).append(fresh);
    start = at + old.size();
  }
  text.replace(0, start, result);
}

/// The trimmed fields between any of `separators`. Any of `quotes` protects what it encloses.
inline std::vector<std::string> split_fields(std::string_view text, std::string_view separators,
                                             std::string_view quotes = {}) {
  std::vector<std::string> fields(1);
  char open_quote = 0;
  for (const char& letter : text) {
    if (open_quote != 0 ? letter == open_quote : contains(quotes, {&letter, 1})) {
      open_quote = open_quote != 0 ? '\0' : letter;
    } else if (open_quote == 0 && contains(separators, {&letter, 1})) {
      fields.emplace_back();
    } else {
      fields.back() += letter;
    }
  }
  for (std::string& field : fields) field = std::string(trimmed(field));
  return fields;
}

}  // namespace grism
