#pragma once

#include <array>
#include <functional>
#include <optional>

#include "grism/analyser.hpp"
#include "opencl/kernel.hpp"
#include "spectrum/noise_floor.hpp"

namespace grism::spectrum {

/// How far above the noise floor a bin must be, as ratios of power.
struct Sensitivity {
  /// Rows are just long enough that noise alone all but never stands `decibels` above its mean.
  static Sensitivity of(const AnalyserSettings& settings, double decibels);

  /// To begin an emission, and to belong to one.
  float high = 1, low = 1;
  std::size_t frames_per_row = 1;
};

/// Neighbouring bins.
struct Run {
  std::size_t first = 0, end = 0;
  std::size_t size() const { return end - first; }
};

/// The mean of some frames, as far as it stands above the noise.
struct SiftedRow {
  std::uint64_t number = 0;
  /// Each bin's power over the floor, or 0 where that is low. Its reader may change it within runs.
  std::span<float> snr;
  /// The bins above `Sensitivity::low`, in order. A run goes on over a gap of one or two.
  std::span<const Run> runs;
  std::span<const float> floor;
  std::size_t bins_per_cell = 1;

  float noise(std::size_t bin) const {
    return floor[std::min(bin / bins_per_cell, floor.size() - 1)];
  }
};

/// Appends the runs of a part of a row to those before it.
void find_runs(std::span<const float> snr, Run part, float low, std::vector<Run>& runs);

/// Averages frames into rows and compares them with the noise floor, on the device. The host gets
/// some 128 levels for each block of rows, and the bins that stand out.
class Sifter {
 public:
  /// At most `most_frames` may be added between two calls of `take`.
  Sifter(const Device& device, const AnalyserSettings& settings, std::size_t most_frames);

  /// The floor moves once in a block of rows, which lasts about so long, or else eight rows.
  static constexpr double block_seconds = 0.02;

  /// Forgets everything; the next frame begins row 0.
  void start(const Sensitivity& sensitivity, double rate);
  /// Goes on in another queue of the same context. The old one must have finished.
  void move_to(const Device& device) { device_ = device; }
  /// As a `Totals::Tap`.
  void add(cl_mem powers, std::size_t pitch, std::size_t frames);
  /// Hands over each new row; those of the first block wait for its end, which gives the first
  /// floor. The `last` call takes unfinished ones too. With no reader, only the floor is followed.
  void take(const std::function<void(const SiftedRow&)>& reader, bool last = false);

 private:
  struct Octet {
    cl_uint number;
    std::array<float, 8> snr;
  };

  /// Returns the floor for the block of the next row to be taken, and for those that follow.
  std::vector<float> follow_floor(std::size_t blocks, std::size_t per_block);
  void sift(std::size_t rows, std::span<const float> floors);
  void hand_over(std::size_t rows, std::span<const float> floors,
                 const std::function<void(const SiftedRow&)>& reader);
  void reserve(std::optional<Buffer>& buffer, std::size_t bytes) const;
  void run(const opencl::Kernel& kernel, std::size_t items, std::size_t group) const;

  Device device_;
  AnalyserSettings settings_;
  std::size_t most_frames_, bins_, octets_, cell_octets_, cells_, segments_, cell_items_, items_;
  opencl::Program program_;
  opencl::Kernel add_frames_, measure_cells_, sift_;
  std::optional<Buffer> rows_, levels_, floors_, index_, found_;

  Sensitivity sensitivity_;
  std::size_t per_block_ = 1, slots_ = 1;
  std::uint64_t frames_ = 0, taken_ = 0;
  NoiseFloor floor_;
  /// Room for copies of `index_` and `found_`, and for a row.
  std::vector<cl_uint> segments_found_;
  std::vector<Octet> octets_found_;
  std::vector<float> snr_;
  std::vector<Run> runs_;
};

}  // namespace grism::spectrum
