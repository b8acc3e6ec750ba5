#pragma once

#include <string>
#include <string_view>

#include "grism/device.hpp"

namespace grism::opencl {

/// Such as "CL_INVALID_VALUE (-30)".
std::string status_name(cl_int status);

/// Throws "cannot ATTEMPT on DEVICE: STATUS; its usual cause and remedy".
[[noreturn]] void fail_with(cl_int status, std::string_view attempt, std::string_view device);

inline void check(cl_int status, std::string_view attempt, const Device& device) {
  if (status != CL_SUCCESS) fail_with(status, attempt, device.info().name);
}

inline void check(cl_int status, std::string_view attempt) {
  if (status != CL_SUCCESS) fail_with(status, attempt, {});
}

/// A fixed-size answer of any `clGet...Info` function.
template <class T, class Getter, class... Keys>
T query(std::string_view attempt, Getter getter, Keys... keys) {
  T value{};
  check(getter(keys..., sizeof(T), &value, nullptr), attempt);
  return value;
}

template <class Getter, class... Keys>
std::string query_text(std::string_view attempt, Getter getter, Keys... keys) {
  std::size_t size = 0;
  check(getter(keys..., 0, nullptr, &size), attempt);
  std::string text(size, '\0');
  check(getter(keys..., size, text.data(), nullptr), attempt);
  text.erase(text.find_last_not_of(std::string_view("\0 \n", 3)) + 1);
  return text;
}

}  // namespace grism::opencl
