#include "spectrum/pipeline.hpp"

#include <algorithm>
#include <cmath>

#include "opencl/status.hpp"
#include "spectrum/frames.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace grism::spectrum {
namespace {

std::optional<DownConverter> zoom_of(const Device& device, const AnalyserSettings& settings) {
  if (!is_zoomed(settings)) return std::nullopt;
  return DownConverter(device, {input_layout(settings), settings.band_centre, settings.band_width,
                                static_cast<long double>(settings.decimation()),
                                std::size_t{is_cpu(device) ? 2U : 16U} << 20});
}

}  // namespace

Pipeline::Pipeline(const Device& device, const AnalyserSettings& settings,
                   const std::vector<Stage>& stages)
    : device_(device),
      size_(frame_length(settings)),
      hop_(frame_hop(settings)),
      decimation_(settings.decimation()),
      stride_(settings.format.bytes() * settings.channels),
      framed_stride_(is_zoomed(settings) ? SampleFormat().bytes() : stride_),
      zoom_(zoom_of(device, settings)),
      totals_(device, settings, stages),
      clipping_(device, settings),
      seam_(opencl::allocate(device, 2 * size_ * framed_stride_, "unfinished frames")),
      spare_seam_(opencl::allocate(device, 2 * size_ * framed_stride_, "unfinished frames")),
      uploader_(device, stride_, [this](cl_mem buffer, std::size_t count) {
        clipping_.add(buffer, count);
        take(buffer, count);
      }) {}

void Pipeline::copy(const Data& from, const Data& to, std::size_t count) const {
  if (count == 0) return;
  opencl::check(
      clEnqueueCopyBuffer(device_.queue(), from.buffer, to.buffer, from.offset * framed_stride_,
                          to.offset * framed_stride_, count * framed_stride_, 0, nullptr, nullptr),
      "keep unfinished frames", device_);
  opencl::keep_order(device_);
}

std::size_t Pipeline::analyse(const Data& from, std::size_t count, std::size_t most_frames) {
  const std::size_t frames = count < size_ ? 0 : std::min((count - size_) / hop_ + 1, most_frames);
  try {
    totals_.add(from, frames, next_frame_);
  } catch (const Error&) {
    // Even a wrong argument for a stage leaves this piece half taken.
    half_taken_ = true;
    throw;
  }
  next_frame_ += frames * hop_ * decimation_;
  return frames * hop_;
}

void Pipeline::take(Data piece, std::size_t count) {
  samples_ += count;
  position_ += count;
  if (!zoom_) return frame(piece, count);
  while (count > 0) {
    const std::size_t part = std::min(count, zoom_->settings().most_samples);
    const auto [band, results] = zoom_->enqueue(piece, part);
    opencl::keep_order(device_);
    if (results > 0) frame(band, results);
    piece.offset += part;
    count -= part;
  }
}

void Pipeline::frame(Data piece, std::size_t count) {
  if (held_ > 0) {
    const std::size_t joined = held_ + std::min(count, size_ - 1);
    copy(piece, {seam_.get(), held_}, joined - held_);
    const std::size_t used = analyse(seam_.get(), joined, ceil_div(held_, hop_));
    if (used < held_) {
      held_ = joined - used;
      if (used == 0) return;
      copy({seam_.get(), used}, spare_seam_.get(), held_);
      return seam_.swap(spare_seam_);
    }
    piece.offset += used - held_;
    count -= used - held_;
  }
  const std::size_t used = analyse(piece, count);
  held_ = count - used;
  copy({piece.buffer, piece.offset + used}, seam_.get(), held_);
}

/// Work that the device failed may be half done, and no later result could be trusted.
template <class Work>
auto Pipeline::guard(Work work) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    return work();
  } catch (const Error& error) {
    if (half_taken_ || error.kind() != Error::Kind::invalid_argument) {
      failure_ = std::current_exception();
    }
    throw;
  }
}

std::span<std::byte> Pipeline::acquire() {
  return guard([&] { return uploader_.acquire(); });
}

void Pipeline::commit(std::size_t bytes) {
  guard([&] { uploader_.commit(bytes); });
}

void Pipeline::push(std::span<const std::byte> bytes) {
  guard([&] { uploader_.push(bytes); });
}

void Pipeline::expect(std::span<const std::byte> bytes) {
  guard([&] { uploader_.expect(bytes); });
}

void Pipeline::push(cl_mem buffer, std::size_t first_sample, std::size_t samples) {
  const std::size_t there = opencl::size_of(buffer, "sample") / stride_;
  require(first_sample <= there && samples <= there - first_sample,
          "the buffer holds {} samples, but {} were pushed from sample {} on", there, samples,
          first_sample);
  flush();
  require(uploader_.pending_bytes() == 0,
          "samples on the device cannot follow a part of a sample from the host");
  guard([&] {
    opencl::keep_order(device_);
    take({buffer, first_sample}, samples);
  });
}

void Pipeline::gap(std::uint64_t lost) {
  flush();
  uploader_.drop_pending();
  next_frame_ = position_ += lost;
  held_ = 0;
  if (zoom_) zoom_->start(position_ + zoom_->cascade().before);
}

void Pipeline::flush() {
  guard([&] { uploader_.flush(); });
}

Spectrum Pipeline::result(Spectrum spare) {
  flush();
  Spectrum result = guard([&] { return totals_.result(std::move(spare)); });
  result.samples = samples_;
  result.values = clipping_.values();
  result.clipped_values = guard([&] { return clipping_.clipped_values(); });
  device_.finish();
  return result;
}

void Pipeline::reset() {
  flush();
  guard([&] {
    totals_.reset();
    clipping_.reset();
  });
  samples_ = 0;
}

void Pipeline::set_arguments(std::vector<Argument> arguments) {
  flush();
  totals_.set_arguments(std::move(arguments));
}

void Pipeline::set_triggers(const std::vector<Analyser::Trigger>& triggers) {
  const std::size_t bins = totals_.bins();
  for (const Analyser::Trigger& trigger : triggers) {
    require(trigger.lower.size() == bins, "a trigger has {} limits, but a spectrum has {} bins",
            trigger.lower.size(), bins);
    require(!std::isnan(trigger.upper) &&
                std::ranges::none_of(trigger.lower, [](float power) { return std::isnan(power); }),
            "a trigger's limit is NaN; infinity leaves a bin out");
  }
  flush();
  guard([&] { totals_.set_triggers(triggers); });
}

std::vector<Analyser::Hit> Pipeline::take_hits() {
  flush();
  return guard([&] { return totals_.take_hits(); });
}

void Pipeline::set_tap(Totals::Tap tap) {
  flush();
  guard([&] { totals_.set_tap(std::move(tap)); });
}

}  // namespace grism::spectrum
