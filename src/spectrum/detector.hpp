#pragma once

#include "spectrum/frame_transform.hpp"
#include "spectrum/trigger.hpp"

namespace grism::spectrum {

/// Tests every frame against a trigger's bounds, on the device.
class Detector {
 public:
  /// A frame's strongest bin within the bounds. With none, the power is 0.
  struct Hit {
    float power;
    cl_uint bin;
  };

  Detector(const Device& device, const AnalyserSettings& settings, const Limits& limits);

  void set(const Bounds& bounds);
  /// One for each frame, valid until the next call. Waits for the device.
  std::span<const Hit> test(Data samples, std::size_t frames);

 private:
  Device device_;
  const std::size_t hop_, group_;
  const FrameTransform transform_;
  const std::size_t planes_;
  const opencl::Kernel detect_;
  const Buffer powers_, lower_, unused_;
  float upper_ = 0;
  std::optional<Buffer> device_hits_;
  std::vector<Hit> hits_;
};

}  // namespace grism::spectrum
