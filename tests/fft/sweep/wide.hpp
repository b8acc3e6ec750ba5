#pragma once

#include "fft/harness/trial.hpp"

namespace grism::harness {

/// Transforms more than 2^32 elements in place. It needs a buffer of just over 16 GiB.
Outcome check_wide_indices(const Device& device);

}  // namespace grism::harness
