#pragma once

#include "fft/plan_state.hpp"

namespace grism::fft {

/// Throws unless the buffers and the arguments are all that the plan needs.
void check_run(const Plan::State& state, const Data& input, const Data& output,
               const RunOptions& options);

/// A stage's argument, in the form that its kernel takes.
struct StageValue {
  std::size_t bytes = 0;
  std::array<std::byte, 8> value = {};
};
StageValue stage_value(const plan::Parameter& parameter, const std::vector<Argument>& arguments);

}  // namespace grism::fft
