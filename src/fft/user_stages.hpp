#pragma once

#include "grism/plan.hpp"
#include "opencl/kernel.hpp"
#include "plan/parameter.hpp"

/// Building and running users' stages, for transforms and conversions alike.
namespace grism::fft {

/// If the compiler blames a stage, the error starts like `load stage "window", line 2: …`.
opencl::Program build_with_stages(const Device& device, const std::string& source,
                                  const std::vector<std::string>& labels);

/// Throws unless `arguments` give each of `parameters` one fitting value, and nothing else.
void check_arguments(std::span<const plan::Parameter> parameters,
                     const std::vector<Argument>& arguments);

void set_argument(const opencl::Kernel& kernel, cl_uint index, const plan::Parameter& parameter,
                  const std::vector<Argument>& arguments);

}  // namespace grism::fft
