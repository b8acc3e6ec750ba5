#pragma once

#include "fft/plan_state.hpp"

namespace grism::fft {

/// Throws unless the buffers and the arguments are all that the plan needs.
void check_run(const Plan::State& state, const Data& input, const Data& output,
               const RunOptions& options);

}  // namespace grism::fft
