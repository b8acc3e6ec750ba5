#pragma once

#include "plan/pass.hpp"

namespace grism::codegen {

/// The functions by which a chain's groups wait for each other.
std::string_view chain_functions();

/// The body of a chain's kernel, which finds a group's pass and chunk, and runs that pass's
/// `sweeps`.
std::string chain_body(const plan::Schedule& schedule, const plan::Chain& chain,
                       const std::vector<plan::Parameter>& parameters,
                       const std::vector<std::string>& sweeps);

}  // namespace grism::codegen
