#include "live/engine.hpp"

#include <algorithm>

#include "fft/planning.hpp"
#include "spectrum/result.hpp"

namespace grism::live {
namespace {

Engine::Design checked(const Engine::Design& design) {
  spectrum::check_settings(design.settings);
  return design;
}

/// Overlap multiplies the work in a batch, and a batch is how long a command may have to wait.
std::size_t frames_in(std::size_t batch, const AnalyserSettings& settings) {
  return std::max<std::size_t>(batch / std::max(settings.hop(), settings.fft_size / 4), 1);
}

}  // namespace

Engine::Engine(const Device& device, const Design& design, std::size_t batch)
    : design(checked(design)),
      device_(Device::wrap(device.context(), device.info().id)),
      most_frames_(frames_in(batch, design.settings)),
      samples_(device_,
               std::vector<std::byte>(samples_of(most_frames_) * design.settings.format.bytes() *
                                      design.settings.channels)) {
  const Limits limits = limits_of(device);
  // A driver may compile a kernel once for small launches and again for large ones.
  for (const std::size_t frames : {std::size_t{1}, most_frames_}) {
    if (design.totals) {
      if (!totals) totals.emplace(device_, design.settings, limits);
      totals->add(samples_, frames, 0);
      totals->reset();
    }
    if (design.detector) {
      if (!detector) detector.emplace(device_, design.settings, limits);
      detector->test(samples_, frames);
    }
  }
  device_.finish();
}

std::size_t Engine::samples_of(std::size_t frames) const {
  return (frames - 1) * design.settings.hop() + design.settings.fft_size;
}

Data Engine::upload(const Feed& feed, std::uint64_t index, std::size_t frames) const {
  const auto [first, second] = feed.bytes(index, index + samples_of(frames));
  samples_.write(first);
  if (!second.empty()) samples_.write(second, first.size());
  return samples_;
}

}  // namespace grism::live
