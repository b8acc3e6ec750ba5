#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace grism::cli {

/// A result for `--json`. Keys keep their order; NaN and infinity become null. This hides
/// nlohmann-json, which is slow to compile.
class Json {
 public:
  Json();  ///< null
  Json(bool value);
  Json(std::int64_t value);
  Json(double value);
  Json(std::string_view text);
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const std::string& text) : Json(std::string_view(text)) {}
  template <std::integral T>
  Json(T value) : Json(static_cast<std::int64_t>(value)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  Json(const std::vector<Json>& items);
  template <class T>
  Json(const std::vector<T>& items) : Json(std::vector<Json>(items.begin(), items.end())) {}

  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members);
  /// Adds a member to an object.
  Json& set(std::string_view key, const Json& value);

  /// Indented, or on one line for a stream of results.
  std::string text(bool one_line = false) const;
  /// An object as a command's result: it starts with the version of the keys.
  Json versioned() const;
  /// Prints it `versioned` to standard output.
  void print() const;

 private:
  struct Value;
  std::shared_ptr<const Value> value_;
};

}  // namespace grism::cli
