#include "live/events.hpp"

#include <algorithm>
#include <cmath>

namespace grism::live {

EventFinder::EventFinder(const spectrum::Trigger& trigger, const AnalyserSettings& settings,
                         const Stretch& stretch, double longest_seconds)
    : bins_(spectrum::BinAxis::of(settings, stretch.centre.value_or(0), stretch.rate)),
      size_(settings.fft_size),
      hop_(settings.hop()),
      hold_off_(stretch.samples_in(trigger.hold_off_seconds)),
      longest_(stretch.samples_in(longest_seconds)) {
  if (trigger.kind != spectrum::Trigger::Kind::density) return;
  window_ = std::max<std::uint64_t>(stretch.samples_in(trigger.density_seconds) / hop_, 1);
  needed_ = static_cast<std::uint64_t>(std::ceil(trigger.density_share * window_));
}

bool EventFinder::dense_enough(bool hit) {
  recent_.push_back(hit);
  counted_ += hit ? 1 : 0;
  if (recent_.size() > window_) {
    counted_ -= recent_.front() ? 1 : 0;
    recent_.pop_front();
  }
  return counted_ >= needed_;
}

std::vector<Event> EventFinder::add(std::span<const spectrum::Detector::Hit> hits,
                                    std::uint64_t index) {
  std::vector<Event> events;
  const auto end_event = [&] {
    if (!event_) return;
    event_->over = true;
    events.push_back(*event_);
    event_.reset();
  };
  for (const spectrum::Detector::Hit& hit : hits) {
    if (rested_at_ && index >= *rested_at_) {
      end_event();
      rested_at_.reset();
    }
    if ((window_ == 0 || dense_enough(hit.power > 0)) && hit.power > 0) {
      const double hertz = bins_.frequency(hit.bin);
      if (!rested_at_) event_ = {index, index, hertz, 0, hertz, hertz};
      rested_at_ = index + size_ + hold_off_;
      if (event_) {
        event_->end_index = index + size_;
        event_->lowest_hz = std::min(event_->lowest_hz, hertz - bins_.width);
        event_->highest_hz = std::max(event_->highest_hz, hertz + bins_.width);
        if (hit.power > event_->power) event_->hertz = hertz, event_->power = hit.power;
        if (event_->end_index - event_->first_index >= longest_) end_event();
      }
    }
    index += hop_;
  }
  if (event_) events.push_back(*event_);
  return events;
}

}  // namespace grism::live
