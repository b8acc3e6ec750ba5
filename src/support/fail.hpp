#pragma once

#include <fmt/core.h>

#include "grism/error.hpp"

namespace grism {

template <class... Values>
[[noreturn]] void fail(Error::Kind kind, fmt::format_string<Values...> format, Values&&... values) {
  throw Error(kind, fmt::format(format, std::forward<Values>(values)...));
}

/// Refuses a request that no device could meet.
template <class... Values>
void require(bool condition, fmt::format_string<Values...> format, Values&&... values) {
  if (!condition) fail(Error::Kind::invalid_argument, format, std::forward<Values>(values)...);
}

}  // namespace grism
