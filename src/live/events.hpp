#pragma once

#include <deque>

#include "live/feed.hpp"
#include "spectrum/detector.hpp"

namespace grism::live {

/// A run of frames that fired the trigger, with no pause as long as the hold-off.
struct Event {
  /// From the start of its first frame to the end of its last, as indices of the feed.
  std::uint64_t first_index = 0, end_index = 0;
  /// Its strongest bin, and the range that the strongest bins of its frames covered.
  double hertz = 0, power = 0, lowest_hz = 0, highest_hz = 0;
  bool over = false;
};

/// Turns the verdict on each frame of one stretch into events.
class EventFinder {
 public:
  /// An event is over at `longest_seconds`, though no other begins until the trigger has rested.
  EventFinder(const spectrum::Trigger& trigger, const AnalyserSettings& settings,
              const Stretch& stretch, double longest_seconds);

  /// `index` is that of the first frame. Returns the events that are over, then perhaps one that
  /// is not, which the next call returns again.
  std::vector<Event> add(std::span<const spectrum::Detector::Hit> hits, std::uint64_t index);

 private:
  bool dense_enough(bool hit);

  spectrum::BinAxis bins_;
  std::uint64_t size_, hop_, hold_off_, longest_;
  /// For a density trigger: the latest verdicts, and how many of them must be hits.
  std::uint64_t window_ = 0, needed_ = 0, counted_ = 0;
  std::deque<bool> recent_;
  std::optional<Event> event_;
  std::optional<std::uint64_t> rested_at_;
};

}  // namespace grism::live
