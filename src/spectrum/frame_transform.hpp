#pragma once

#include "fft/plan_state.hpp"
#include "grism/analyser.hpp"

namespace grism::spectrum {

/// The frames of one launch: `rows` of the waterfall with `per_row` frames each. A row is cut
/// into runs of up to `steps` frames.
struct Frames {
  std::size_t first_row = 0, rows = 1, per_row = 1, steps = 1;

  std::size_t runs_per_row() const { return (per_row + steps - 1) / steps; }
  std::size_t runs() const { return rows * runs_per_row(); }
  std::size_t count() const { return rows * per_row; }
};

/// A power's density level is `log2(power) * scale + offset`, rounded down.
struct LevelMap {
  explicit LevelMap(const AnalyserSettings& settings);
  double scale, offset;
};

/// Unpacks, windows and transforms frames, and leaves the power of each run of them.
class FrameTransform {
 public:
  FrameTransform(const Device& device, const AnalyserSettings& settings, const Limits& limits);

  /// If so, each run leaves three rows (its sum, max and min) and each frame a row of levels.
  /// Otherwise a run is one frame, which leaves one row, NaN if it is invalid.
  bool accumulates() const { return plan_->recipe.schedule.passes.back().job.state > 0; }
  std::size_t most_runs() const { return most_runs_; }
  /// Elements from one row to the next.
  std::size_t pitch() const { return pitch_; }

  /// `invalid` counts frames for each row of the waterfall.
  void enqueue(const Data& samples, const Frames& frames, cl_mem powers, cl_mem levels,
               cl_mem invalid) const;

 private:
  std::size_t pitch_, most_runs_;
  std::shared_ptr<Plan::State> plan_;
  opencl::Memory scratch_;
};

}  // namespace grism::spectrum
