#pragma once

#include <optional>

#include "grism/analyser.hpp"
#include "opencl/kernel.hpp"

namespace grism::spectrum {

/// Tests the powers that the transform left on the device against an analyser's triggers.
class Detector {
 public:
  /// Each frame leaves a row of powers, `pitch` after the last.
  /// `group` work-items share a segment of a frame. Nothing is compiled until there is a trigger.
  Detector(Device device, std::size_t pitch, std::size_t hop, std::size_t group);

  void set(const std::vector<Analyser::Trigger>& triggers, std::size_t most_frames);
  bool armed() const { return !tests_.empty(); }
  /// `position` is the first frame's place in the stream.
  void test(cl_mem powers, std::size_t frames, std::uint64_t position);
  /// Waits for the device.
  std::vector<Analyser::Hit> take_hits();

 private:
  struct Test {
    std::size_t trigger;
    Buffer lower;
    float upper;
  };
  /// A segment's strongest bin within one test's bounds. With none, the power is 0.
  struct Verdict {
    float power;
    cl_uint bin;
  };
  struct Launch {
    std::uint64_t position;
    std::size_t frames;
  };

  /// Turns the verdicts on the device into hits, which makes room for more.
  void drain();

  Device device_;
  const std::size_t pitch_, hop_, group_, segments_;
  std::optional<opencl::Kernel> detect_;
  std::vector<Test> tests_;
  /// `[frame][test][segment]`, for the frames of `launches_`.
  std::optional<Buffer> verdicts_;
  std::size_t verdict_count_ = 0;
  /// Room for a copy of them.
  std::vector<Verdict> fetched_;
  std::vector<Launch> launches_;
  std::vector<Analyser::Hit> hits_;
};

}  // namespace grism::spectrum
