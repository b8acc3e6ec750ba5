#include "spectrum/detector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "opencl/memory.hpp"

namespace grism::spectrum {
namespace {

constexpr std::string_view detector_source =
#include "spectrum/detector.cl.inc"
    ;

/// Enough that the host seldom waits for the device.
constexpr std::size_t least_verdicts = 1 << 17;
/// A launch has only a few long frames, which would leave most of the device idle.
constexpr std::size_t segment_bins = 4096;

}  // namespace

Detector::Detector(Device device, std::size_t pitch, std::size_t hop, std::size_t group)
    : device_(std::move(device)),
      pitch_(pitch),
      hop_(hop),
      group_(group),
      segments_(std::max<std::size_t>(pitch / segment_bins, 1)) {}

void Detector::set(const std::vector<Analyser::Trigger>& triggers, std::size_t most_frames) {
  drain();
  tests_.clear();
  for (std::size_t i = 0; i < triggers.size(); ++i) {
    std::vector<float> lower = triggers[i].lower;
    if (std::ranges::min(lower) >= triggers[i].upper) continue;
    lower.resize(pitch_, std::numeric_limits<float>::infinity());
    tests_.push_back({i, Buffer(device_, lower), triggers[i].upper});
  }
  if (!armed()) return;
  const std::size_t bytes =
      std::max(most_frames * tests_.size() * segments_, least_verdicts) * sizeof(Verdict);
  if (!verdicts_ || verdicts_->size() < bytes) verdicts_.emplace(device_, bytes);
  if (detect_) return;
  const std::string source =
      fmt::format("#define ITEMS {}\n#define PITCH {}\n#define SEGMENTS {}\n{}", group_, pitch_,
                  segments_, detector_source);
  detect_.emplace(device_, opencl::build(device_, source), "detect");
}

void Detector::test(cl_mem powers, std::size_t frames, std::uint64_t position) {
  if (!armed() || !detect_ || !verdicts_) return;
  const std::size_t count = frames * tests_.size() * segments_;
  if ((verdict_count_ + count) * sizeof(Verdict) > verdicts_->size()) drain();
  for (std::size_t i = 0; i < tests_.size(); ++i) {
    detect_
        ->with(powers, tests_[i].lower, tests_[i].upper,
               static_cast<cl_uint>(verdict_count_ + i * segments_),
               static_cast<cl_uint>(tests_.size() * segments_), *verdicts_)
        .enqueue(device_.queue(), opencl::Range::linear(frames * segments_ * group_, group_));
  }
  opencl::keep_order(device_);
  verdict_count_ += count;
  launches_.push_back({position, frames});
}

void Detector::drain() {
  if (!verdicts_ || verdict_count_ == 0) return;
  fetched_.resize(std::exchange(verdict_count_, 0));
  verdicts_->read(std::as_writable_bytes(std::span(fetched_)));
  const auto fired = [](const Verdict& verdict) { return verdict.power > 0; };
  auto first = fetched_.begin();
  for (const Launch& launch : std::exchange(launches_, {})) {
    const auto end = first + launch.frames * tests_.size() * segments_;
    for (auto next = first; (next = std::find_if(next, end, fired)) != end;) {
      const std::size_t trial = (next - first) / segments_;
      const auto trial_end = first + (trial + 1) * segments_;
      const auto [power, bin] = *std::ranges::max_element(next, trial_end, {}, &Verdict::power);
      hits_.push_back({launch.position + trial / tests_.size() * hop_,
                       tests_[trial % tests_.size()].trigger, bin, power});
      next = trial_end;
    }
    first = end;
  }
}

std::vector<Analyser::Hit> Detector::take_hits() {
  drain();
  return std::exchange(hits_, {});
}

}  // namespace grism::spectrum
