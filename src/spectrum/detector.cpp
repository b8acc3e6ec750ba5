#include "spectrum/detector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "opencl/memory.hpp"

namespace grism::spectrum {
namespace {

constexpr std::string_view detector_source =
#include "spectrum/detector.cl.inc"
    ;

AnalyserSettings without_density(AnalyserSettings settings) {
  settings.density_levels = 0;
  return settings;
}

}  // namespace

Detector::Detector(const Device& device, const AnalyserSettings& settings, const Limits& limits)
    : device_(device),
      hop_(settings.hop()),
      group_(limits.lanes > 1 ? 1 : std::min<std::size_t>(limits.group_size, 32)),
      transform_(device, without_density(settings), limits),
      planes_(transform_.accumulates() ? 3 : 1),
      detect_(
          device,
          opencl::build(device, fmt::format("#define ITEMS {}\n#define PITCH {}\n"
                                            "#define PLANES {}\n{}",
                                            group_, transform_.pitch(), planes_, detector_source)),
          "detect"),
      powers_(device, std::vector<float>(transform_.most_runs() * planes_ * transform_.pitch())),
      lower_(device, std::vector(transform_.pitch(), std::numeric_limits<float>::infinity())),
      unused_(device, std::vector<cl_uint>(1)) {}

void Detector::set(const Bounds& bounds) {
  lower_.write(std::as_bytes(std::span(bounds.lower)));
  upper_ = bounds.upper;
}

std::span<const Detector::Hit> Detector::test(Data samples, std::size_t frames) {
  if (frames == 0) return {};
  if (!device_hits_ || frames > hits_.size()) {
    hits_.resize(frames + frames / 2);
    device_hits_.emplace(device_, hits_.size() * sizeof(Hit));
  }
  for (std::size_t done = 0; done < frames;) {
    const std::size_t count = std::min(frames - done, transform_.most_runs());
    transform_.enqueue({samples.buffer, samples.offset + done * hop_}, {.per_row = count}, powers_,
                       unused_, unused_);
    opencl::keep_order(device_);
    detect_.with(powers_, lower_, upper_, static_cast<cl_uint>(done), *device_hits_)
        .enqueue(device_.queue(), opencl::Range::linear(count * group_, group_));
    opencl::keep_order(device_);
    done += count;
  }
  const std::span hits = std::span(hits_).first(frames);
  device_hits_->read(std::as_writable_bytes(hits));
  return hits;
}

}  // namespace grism::spectrum
