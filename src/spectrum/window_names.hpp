#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "grism/analyser.hpp"

namespace grism::spectrum {

/// As users type them.
inline const std::vector<std::pair<std::string, Window>>& window_names() {
  static const std::vector<std::pair<std::string, Window>> names = {
      {"hann", Window::hann},
      {"hamming", Window::hamming},
      {"blackman", Window::blackman},
      {"blackman-harris", Window::blackman_harris},
      {"flattop", Window::flattop},
      {"kaiser", Window::kaiser},
      {"rectangular", Window::rectangular}};
  return names;
}

inline const std::string& name_of(Window window) {
  return std::ranges::find(window_names(), window, &std::pair<std::string, Window>::second)->first;
}

}  // namespace grism::spectrum
