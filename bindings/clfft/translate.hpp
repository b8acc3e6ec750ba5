#pragma once

#include "grism/problem.hpp"
#include "settings.hpp"

namespace grism::clfft {

/// The names under which a run gives each callback its user data.
inline constexpr const char* input_user_data = "clfft_input_data";
inline constexpr const char* output_user_data = "clfft_output_data";

/// Refuses what clFFT refuses at bake. As there, a complex plan loses its axes of length 1 on the
/// way, which its getters then show.
void settle(Settings& settings);

/// Of settled settings. A real plan's layouts must agree with `direction`.
Problem problem_of(const Settings& settings, Direction direction);

}  // namespace grism::clfft
