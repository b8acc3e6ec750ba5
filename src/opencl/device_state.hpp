#pragma once

#include "opencl/handle.hpp"

namespace grism {

struct Device::State {
  DeviceInfo info;
  opencl::Context context;
  opencl::Queue queue;
  bool out_of_order = false;  ///< Only a caller's queue can be.
};

}  // namespace grism
