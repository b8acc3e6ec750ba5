#pragma once

#include "plan/pass.hpp"

namespace grism::codegen {

/// The code of a pass. Once all work-items are through `barrier`, the group has loaded its lines
/// and stored none. A pass that has no such place is all in `rest`.
struct PassCode {
  std::string loading, barrier, rest;

  std::string whole() const { return loading + barrier + rest; }
};

/// The functions by which a chain's groups wait for each other.
std::string_view chain_functions();

/// The body of a chain's kernel, which finds a group's pass and chunk, and runs that pass's code.
std::string chain_body(const plan::Schedule& schedule, const plan::Chain& chain,
                       const std::vector<plan::Parameter>& parameters,
                       const std::vector<PassCode>& codes);

}  // namespace grism::codegen
