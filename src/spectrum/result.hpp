#pragma once

#include "grism/analyser.hpp"

namespace grism::spectrum {

/// Throws, naming the setting, if one is out of range.
void check_settings(const AnalyserSettings& settings);

/// The result of no samples, with every array at its size.
Spectrum empty_spectrum(const AnalyserSettings& settings);

}  // namespace grism::spectrum
