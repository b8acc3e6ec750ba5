#pragma once

#include "live/feed.hpp"
#include "spectrum/detector.hpp"
#include "spectrum/totals.hpp"

namespace grism::live {

/// The kernels and the device memory for one choice of settings. It has a queue of its own, so
/// that the next one can compile while this one works.
class Engine {
 public:
  struct Design {
    AnalyserSettings settings;
    bool totals = false, detector = false;
    bool operator==(const Design&) const = default;
  };

  /// Runs each kernel once, since some drivers only compile then.
  Engine(const Device& device, const Design& design, std::size_t batch);

  std::size_t most_frames() const { return most_frames_; }
  /// Copies the frames that start at `index` to the device, and waits for that.
  Data upload(const Feed& feed, std::uint64_t index, std::size_t frames) const;

  const Design design;
  std::optional<spectrum::Totals> totals;
  std::optional<spectrum::Detector> detector;

 private:
  std::size_t samples_of(std::size_t frames) const;

  const Device device_;
  const std::size_t most_frames_;
  const Buffer samples_;
};

}  // namespace grism::live
