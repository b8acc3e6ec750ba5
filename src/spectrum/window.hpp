#pragma once

#include <vector>

#include "grism/analyser.hpp"

namespace grism::spectrum {

/// Scaled to a sum of 1, so that a tone keeps its amplitude.
std::vector<double> window_of(const AnalyserSettings& settings);

}  // namespace grism::spectrum
