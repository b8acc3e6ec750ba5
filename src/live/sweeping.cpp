// What a monitor does when its feed gives sweeps instead of samples.

#include <algorithm>

#include "live/monitor.hpp"

namespace grism::live {
namespace {

/// A slow sweep is so many rows high, or the waterfall would hardly move.
constexpr double most_rows_per_sweep = 6;

}  // namespace

bool Monitor::show_sweeps() {
  Scope::Times times = setup_.times.value_or(Scope::Times());
  feed_.set_sweep(setup_.analyser, times.row);
  counts_.bins_tested = 0;  // No trigger sees a sweep, as the window's lamp then says.
  const std::optional<Feed::Look> look = feed_.take_look();
  if (!look) return !feed_.exhausted();
  const io::SweepPlan& plan = *look->plan;
  const io::Sweep& sweep = look->sweep;
  Stretch stretch{.centre = plan.wide_centre(), .rate = plan.wide_rate()};
  stretch.first_position = stretch.samples_in(sweep.start);
  stretch.lost = stretch.samples_in(look->lost_seconds);

  AnalyserSettings settings = plan.wide_settings();
  settings.waterfall_rows = look->whole ? 1 : 0;
  settings.density_levels = setup_.analyser.density_levels;
  settings.density_bottom_dbfs = setup_.analyser.density_bottom_dbfs;
  settings.density_top_dbfs = setup_.analyser.density_top_dbfs;
  Spectrum wide = io::wide_spectrum(sweep, plan, settings);
  // The scope tells the time by the frames that have gone by.
  const auto frames_in = [&](double seconds) {
    return std::max<std::uint64_t>(stretch.samples_in(seconds) / settings.hop(), 1);
  };
  wide.spectra = frames_in(look->new_seconds);
  if (look->whole) {
    const double seconds = sweep.end - sweep.start;
    const int rows = static_cast<int>(std::clamp(seconds / times.row, 1.0, most_rows_per_sweep));
    const std::vector<float> powers = std::exchange(wide.waterfall.power, {});
    wide.waterfall.rows.clear();
    for (int row = 0; row < rows; ++row) {
      wide.waterfall.rows.push_back(
          {stretch.samples_in(row * seconds / rows), frames_in(seconds / rows)});
      wide.waterfall.power.insert(wide.waterfall.power.end(), powers.begin(), powers.end());
    }
    times.row = 0.99 * seconds / rows;  // So that rounding joins no two.
  } else {
    std::ranges::fill(wide.density.hits, 0);
    // A bin that no sweep has reached yet must not pull the mean or the min trace down.
    std::ranges::replace(wide.min, 0, 1e30);
  }
  scope_work_.wait();
  if (look->whole) scope_.mark_gap(stretch, times);
  scope_.add(wide, stretch, times);
  scope_.finish_row();

  // The lamp is lit while `next_`, which stays 0, is less.
  if (look->overloaded || look->whole) overloaded_until_ = look->overloaded ? 1 : 0;
  counts_.quality = look->quality;
  counts_.spectra = look->quality.spectra;
  counts_.samples = look->samples;
  return true;
}

}  // namespace grism::live
