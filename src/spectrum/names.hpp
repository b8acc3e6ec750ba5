#pragma once

#include "grism/analyser.hpp"
#include "support/names.hpp"

namespace grism::spectrum {

inline const Names<Window> window_names = {{"hann", Window::hann},
                                           {"hamming", Window::hamming},
                                           {"blackman", Window::blackman},
                                           {"blackman-harris", Window::blackman_harris},
                                           {"flattop", Window::flattop},
                                           {"kaiser", Window::kaiser},
                                           {"rectangular", Window::rectangular}};

inline const Names<AnalyserSettings::Row> row_names = {{"peak", AnalyserSettings::Row::peak},
                                                       {"mean", AnalyserSettings::Row::mean}};

}  // namespace grism::spectrum
