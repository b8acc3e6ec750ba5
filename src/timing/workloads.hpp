#pragma once

#include "grism/device.hpp"
#include "timing/case.hpp"

namespace grism::timing {

struct TransformTimes {
  double ms, copy_ms;
};

/// On noise, beside a copy of as many bytes.
TransformTimes time_transform(const Device& device, const Case& transform);

/// In samples a second.
struct AnalyserRates {
  double from_device, from_host, upload;
};

/// Spectra of 1024 points from `bytes` of cs16 noise at a time, with no overlap.
AnalyserRates time_analyser(const Device& device, std::size_t bytes);

}  // namespace grism::timing
