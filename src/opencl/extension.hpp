#pragma once

#include <algorithm>

#include "opencl/status.hpp"

namespace grism::opencl {

inline bool offers(const Device& device, std::string_view extension) {
  return std::ranges::count(device.info().extensions, extension) != 0;
}

inline cl_platform_id platform_of(const Device& device) {
  return query<cl_platform_id>("query a device", clGetDeviceInfo, device.info().id,
                               cl_device_info{CL_DEVICE_PLATFORM});
}

/// Null where the device's platform lacks it.
template <class Function>
Function* extension_function(const Device& device, const char* name) {
  return reinterpret_cast<Function*>(
      clGetExtensionFunctionAddressForPlatform(platform_of(device), name));
}

}  // namespace grism::opencl
