#include "spectrum/sifter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "opencl/memory.hpp"
#include "opencl/status.hpp"
#include "spectrum/components.hpp"
#include "spectrum/frame_transform.hpp"
#include "spectrum/frames.hpp"
#include "spectrum/window.hpp"
#include "support/arithmetic.hpp"
#include "transfer/transfer.hpp"

namespace grism::spectrum {
namespace {

constexpr std::string_view sifter_source =
#include "spectrum/sifter.cl.inc"
    ;

constexpr std::size_t usual_cells = 128, segment_octets = 128;
/// What fills the band for longer than the patience becomes floor.
constexpr double patience_seconds = 2;
/// A cell's level is a mean over at least so many octets of independent frames, and a
/// block has at most so many bins.
constexpr std::size_t least_octets = 30, most_block_bins = 1 << 20;

/// The mean of n independent powers of noise passes t times its expectation with a chance under
/// exp(-n * rarity(t)), which is Chernoff's bound.
double rarity(double t) {
  return t - 1 - std::log(t);
}

/// How many overlapping frames are worth one independent one, in the tail of their mean.
double frames_per_independent(const AnalyserSettings& settings) {
  const std::vector<double> window = model_window(settings);
  const double step = 1.0 * frame_hop(settings) * window.size() / frame_length(settings);
  const auto correlation = [&](double lag) {
    return std::inner_product(window.begin() + std::lround(lag), window.end(), window.begin(), 0.0);
  };
  double sum = 0;
  for (int hops = 1; hops * step < static_cast<double>(window.size()); ++hops) {
    sum += std::abs(correlation(hops * step));
  }
  return 1 + 2 * sum / correlation(0);
}

/// In a bin, of rounding to the format's integers. Silence must not make a floor of 0.
float least_noise(const AnalyserSettings& settings) {
  if (is_float(settings.format)) return 1e-28F;
  return static_cast<float>(std::pow(scale_of(settings.format), 2) / 6 * rbw_of(settings));
}

}  // namespace

Sensitivity Sensitivity::of(const AnalyserSettings& settings, double decibels) {
  // Exponents of the chances that a bin of noise passes the two thresholds.
  constexpr double never = 26, seldom = 6, least_independent = 3.9;
  const double high = std::pow(10, decibels / 10);
  const double independent = std::max(never / rarity(high), least_independent);
  double low = 1;
  while (independent * rarity(low) < seldom) low *= 1.01;
  return {static_cast<float>(high), static_cast<float>(low),
          static_cast<std::size_t>(std::ceil(independent * frames_per_independent(settings)))};
}

void find_runs(std::span<const float> snr, Run part, float low, std::vector<Run>& runs) {
  for (std::size_t bin = part.first; bin < part.end; ++bin) {
    if (!(snr[bin] > low)) continue;
    if (runs.empty() || bin > runs.back().end + 2) runs.push_back({bin});
    runs.back().end = bin + 1;
  }
}

Sifter::Sifter(const Device& device, const AnalyserSettings& settings, std::size_t most_frames)
    : device_(device),
      settings_(settings),
      most_frames_(most_frames),
      bins_(bin_count(settings)),
      octets_(ceil_div<std::size_t>(bins_, 8)),
      cell_octets_(std::max<std::size_t>(octets_ / usual_cells, 1)),
      cells_(std::max<std::size_t>(bins_ / 8 / cell_octets_, 1)),
      segments_(ceil_div(octets_, segment_octets)),
      cell_items_(is_cpu(device)
                      ? 1
                      : std::bit_floor(std::min<std::size_t>(device.info().max_group_size, 256))),
      items_(std::min<std::size_t>(cell_items_, 32)),
      program_(opencl::build(
          device, fmt::format("#define BINS {}\n#define OCTETS {}\n#define CELL_OCTETS {}u\n"
                              "#define CELLS {}\n#define SEGMENT {}\n#define SEGMENTS {}\n"
                              "#define CELL_ITEMS {}\n#define ITEMS {}\n{}",
                              bins_, octets_, cell_octets_, cells_, segment_octets, segments_,
                              cell_items_, items_, sifter_source))),
      add_frames_(device, program_, "add_frames"),
      measure_cells_(device, program_, "measure_cells"),
      sift_(device, program_, "sift"),
      snr_(8 * octets_) {}

void Sifter::reserve(std::optional<Buffer>& buffer, std::size_t bytes) const {
  if (!buffer || buffer->size() < bytes) buffer.emplace(device_, bytes);
}

void Sifter::run(const opencl::Kernel& kernel, std::size_t items, std::size_t group) const {
  kernel.enqueue(device_.queue(), opencl::Range::linear(items, group));
  opencl::keep_order(device_);
}

void Sifter::start(const Sensitivity& sensitivity, double rate) {
  sensitivity_ = sensitivity;
  const double row_seconds = 1.0 * sensitivity.frames_per_row * settings_.hop() / rate;
  const std::size_t most_bins = std::min(most_block_bins, device_.info().max_allocation / 64);
  const double octets_a_row =
      1.0 * cell_octets_ * sensitivity.frames_per_row / frames_per_independent(settings_);
  per_block_ = std::max(
      static_cast<std::size_t>(std::ceil(least_octets / octets_a_row)),
      static_cast<std::size_t>(std::min(block_seconds / row_seconds, 1.0 * most_bins / bins_)));
  slots_ = most_frames_ / sensitivity.frames_per_row + per_block_ + 2;
  frames_ = taken_ = 0;
  floor_ = NoiseFloor(static_cast<std::size_t>(patience_seconds / row_seconds / per_block_) + 2);
  reserve(rows_, slots_ * octets_ * 8 * sizeof(float));
  reserve(levels_, (slots_ / per_block_ + 2) * cells_ * sizeof(float));
  reserve(floors_, levels_->size());
  reserve(index_, (1 + 2 * slots_ * segments_) * sizeof(cl_uint));
  reserve(found_, slots_ * octets_ * sizeof(Octet));
}

void Sifter::add(cl_mem powers, std::size_t pitch, std::size_t frames) {
  const std::size_t per_row = sensitivity_.frames_per_row, had = frames_ % per_row;
  run(add_frames_.with(powers, cl_uint(pitch / 8), cl_uint(frames), cl_uint(had), cl_uint(per_row),
                       *rows_, cl_uint(frames_ / per_row % slots_), cl_uint(slots_)),
      ceil_div(had + frames, per_row) * octets_,
      std::min<std::size_t>(device_.info().max_group_size, 64));
  frames_ += frames;
}

std::vector<float> Sifter::follow_floor(std::size_t blocks, std::size_t per_block) {
  std::vector<float> levels(blocks * cells_), floors;
  if (blocks > 0) {
    const std::uint64_t first = taken_ - taken_ % per_block_;
    run(measure_cells_.with(*rows_, cl_uint(first % slots_), cl_uint(slots_), cl_uint(per_block),
                            least_noise(settings_), *levels_),
        levels.size() * cell_items_, cell_items_);
    transfer::read(device_, *levels_, 0, std::as_writable_bytes(std::span(levels)));
  }
  // A block is judged by those before it, so that no row waits. The first has only itself.
  for (std::size_t block = 0; block <= blocks; ++block) {
    const auto add = [&] {
      if (block < blocks) floor_.add(std::span(levels).subspan(block * cells_, cells_));
    };
    const bool known = !floor_.powers().empty();
    if (!known) add();
    floors.insert(floors.end(), floor_.powers().begin(), floor_.powers().end());
    floors.resize((block + 1) * cells_, INFINITY);
    if (known) add();
  }
  return floors;
}

void Sifter::take(const std::function<void(const SiftedRow&)>& reader, bool last) {
  const std::uint64_t whole = frames_ / sensitivity_.frames_per_row;
  const std::uint64_t end =
      last ? ceil_div<std::uint64_t>(frames_, sensitivity_.frames_per_row) : whole;
  if (whole == 0 || end == taken_ || (whole < per_block_ && !last)) return;
  const std::vector<float> floors =
      whole < per_block_ ? follow_floor(1, whole)
                         : follow_floor(whole / per_block_ - taken_ / per_block_, per_block_);
  if (reader) {
    sift(end - taken_, floors);
    hand_over(end - taken_, floors, reader);
  }
  taken_ = end;
}

void Sifter::sift(std::size_t rows, std::span<const float> floors) {
  transfer::write(device_, *floors_, 0, std::as_bytes(floors));
  const cl_uint none = 0;
  opencl::check(clEnqueueFillBuffer(device_.queue(), *index_, &none, sizeof none, 0, sizeof none, 0,
                                    nullptr, nullptr),
                "clear the count of bins above the noise", device_);
  opencl::keep_order(device_);
  run(sift_.with(*rows_, cl_uint(taken_ % slots_), cl_uint(slots_), cl_uint(taken_ % per_block_),
                 cl_uint(per_block_), *floors_, sensitivity_.low, *index_, *found_),
      rows * segments_ * items_, items_);
  segments_found_.resize(1 + 2 * rows * segments_);
  transfer::read(device_, *index_, 0, std::as_writable_bytes(std::span(segments_found_)));
  const std::size_t count = segments_found_[0];
  if (octets_found_.size() < count) octets_found_.resize(count);
  if (count == 0) return;
  transfer::read(device_, *found_, 0,
                 std::as_writable_bytes(std::span(octets_found_).first(count)));
}

void Sifter::hand_over(std::size_t rows, std::span<const float> floors,
                       const std::function<void(const SiftedRow&)>& reader) {
  for (std::size_t row = 0; row < rows; ++row) {
    const auto each_octet = [&](auto use) {
      for (std::size_t segment = row * segments_; segment < (row + 1) * segments_; ++segment) {
        for (const Octet& octet :
             std::span(octets_found_)
                 .subspan(segments_found_[2 * segment + 1], segments_found_[2 * segment + 2])) {
          use(8 * std::size_t{octet.number}, octet);
        }
      }
    };
    runs_.clear();
    each_octet([&](std::size_t first, const Octet& octet) {
      std::ranges::copy(octet.snr, &snr_[first]);
      find_runs(snr_, {first, std::min(first + 8, bins_)}, sensitivity_.low, runs_);
    });
    const std::size_t block = (taken_ % per_block_ + row) / per_block_;
    reader({taken_ + row, std::span(snr_).first(bins_), runs_,
            floors.subspan(block * cells_, cells_), 8 * cell_octets_});
    each_octet([&](std::size_t first, const Octet&) { std::fill_n(&snr_[first], 8, 0); });
  }
}

}  // namespace grism::spectrum
