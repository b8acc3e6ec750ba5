#pragma once

#include "doctor/check.hpp"

namespace grism::doctor {

/// The environment variables that are set and that change which devices OpenCL shows.
std::vector<std::string> device_variables();

/// Whether each driver that is registered with the OpenCL loader can be loaded.
std::vector<Finding> examine_drivers(double seconds);

}  // namespace grism::doctor
