#include "live/scope.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace grism::live {
namespace {

using spectrum::BinAxis;

constexpr double db_a_doubling = 10 * std::numbers::ln2 / std::numbers::ln10;

BinAxis columns_of(const BinAxis& bins, std::size_t columns, std::size_t bins_per_column) {
  const auto shared = static_cast<double>(bins_per_column);
  return {bins.frequency((shared - 1) / 2), bins.width * shared, columns};
}

/// The weight that old values keep.
double kept_after(double seconds, double time_constant) {
  return time_constant > 0 ? std::exp(-seconds / time_constant) : 0;
}

}  // namespace

std::optional<double> WaterfallRow::strongest(double low, double high) const {
  if (!levels || high < columns.low() || low > columns.high()) return std::nullopt;
  const std::uint16_t* first = levels->data();
  return dbfs_of(
      *std::max_element(first + columns.nearest(low), first + columns.nearest(high) + 1));
}

std::vector<float> WaterfallRow::powers() const {
  std::vector<float> powers(levels ? levels->size() : 0);
  for (std::size_t i = 0; i < powers.size(); ++i) {
    powers[i] = static_cast<float>(std::pow(10, dbfs_of((*levels)[i]) / 10));
  }
  return powers;
}

void Scope::add(const Spectrum& spectrum, const Stretch& stretch, const Times& times) {
  const AnalyserSettings& settings = spectrum.settings;
  const AnalyserSettings old = traces_.settings;
  const BinAxis bins = stretch.bins(settings);
  if (bins != traces_.bins || settings.window != old.window) {
    finish_row();
    reset_holds();
    traces_.live.clear();
  }
  if (settings.density_bottom_dbfs != old.density_bottom_dbfs ||
      settings.density_top_dbfs != old.density_top_dbfs) {
    hits_.clear();
  }
  traces_.settings = settings;
  traces_.bins = bins;
  traces_.columns = columns_of(bins, spectrum.density.columns, spectrum.density.bins_per_column);
  traces_.rate = stretch.rate;
  traces_.has_centre = stretch.centre.has_value();
  traces_.noise_bandwidth_bins = spectrum.noise_bandwidth_bins;
  add_rows(spectrum, stretch, times.row);
  if (spectrum.spectra == 0) return;

  const double seconds = static_cast<double>(spectrum.spectra * settings.hop()) / stretch.rate;
  add_traces(spectrum, kept_after(seconds, times.averaging));
  const double kept = kept_after(seconds, times.persistence);
  hits_.resize(spectrum.density.hits.size());
  for (std::size_t cell = 0; cell < hits_.size(); ++cell) {
    const auto fresh = static_cast<std::int64_t>(spectrum.density.hits[cell]);
    // Cut off before it becomes a subnormal number, which is slow.
    hits_[cell] = (hits_[cell] > 1e-9 ? hits_[cell] * kept : 0) + static_cast<double>(fresh);
  }
}

void Scope::add_traces(const Spectrum& spectrum, double kept) {
  constexpr double unmeasured = -1;
  const std::size_t bins = spectrum.mean.size();
  if (traces_.live.empty()) {
    live_weight_ = 0;
    live_.assign(bins, unmeasured);
    traces_.live.resize(bins);
  }
  traces_.max.resize(bins, 0);
  traces_.min.resize(bins, std::numeric_limits<float>::infinity());
  live_weight_ = live_weight_ * kept + static_cast<double>(spectrum.spectra);
  const double share = static_cast<double>(spectrum.spectra) / live_weight_;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    traces_.max[bin] = std::max(traces_.max[bin], static_cast<float>(spectrum.max[bin]));
    traces_.min[bin] = std::min(traces_.min[bin], static_cast<float>(spectrum.min[bin]));
    if (spectrum.min[bin] > spectrum.max[bin]) continue;  // A sweep has yet to reach it.
    const double own_share = live_[bin] == unmeasured ? 1 : share;
    live_[bin] = live_[bin] * (1 - own_share) + spectrum.mean[bin] * own_share;
    traces_.live[bin] = static_cast<float>(live_[bin]);
  }
}

void Scope::add_rows(const Spectrum& spectrum, const Stretch& stretch, double row_seconds) {
  const Spectrum::Waterfall& waterfall = spectrum.waterfall;
  const double length = std::max<double>(row_seconds * stretch.rate, spectrum.settings.hop());
  for (std::size_t row = 0; row < waterfall.rows.size(); ++row) {
    const std::uint64_t index = waterfall.rows[row].first_sample;
    const auto start = static_cast<double>(index);
    if (row_powers_.empty()) {
      row_start_ = start;
    } else if (start >= row_start_ + length) {
      finish_row();
      // Rows keep to the clock, though the device's own are a whole number of frames.
      row_start_ = std::max(row_start_ + length, start - length);
    }
    const auto position = static_cast<double>(stretch.position(index));
    if (row_powers_.empty()) {
      row_ = {position / stretch.rate, 0, length / stretch.rate,
              columns_of(traces_.bins, waterfall.columns, waterfall.bins_per_column)};
      row_.noise_bandwidth_columns =
          std::max(spectrum.noise_bandwidth_bins / waterfall.bins_per_column, 1.0);
      row_powers_.assign(waterfall.columns, 0);
    }
    row_.end_seconds =
        (position + waterfall.rows[row].spectra * spectrum.settings.hop()) / stretch.rate;
    const float* powers = &waterfall.power[row * waterfall.columns];
    for (std::size_t column = 0; column < waterfall.columns; ++column) {
      row_powers_[column] = std::max(row_powers_[column], powers[column]);
    }
  }
}

void Scope::finish_row() {
  if (row_powers_.empty()) return;
  std::vector<std::uint16_t> levels(row_powers_.size());
  std::ranges::transform(row_powers_, levels.begin(), [](float power) {
    // This is twice as quick as log10, and a fast recording makes millions a second.
    const double dbfs = db_a_doubling * std::log2(std::max(power, 1e-30F));
    return static_cast<std::uint16_t>(
        std::clamp((dbfs - WaterfallRow::floor_dbfs) * (1 / WaterfallRow::step_db), 0.0, 65535.0));
  });
  row_.levels = std::make_shared<const std::vector<std::uint16_t>>(std::move(levels));
  push(row_);
  row_powers_.clear();
}

void Scope::mark_gap(const Stretch& stretch, const Times& times) {
  finish_row();
  if (stretch.lost == 0U) return;
  const double rows = static_cast<double>(stretch.lost.value_or(0)) / stretch.rate / times.row;
  for (int row = 0; row < std::clamp(rows, 1.0, 32.0); ++row) {
    push({static_cast<double>(stretch.first_position) / stretch.rate});
  }
}

void Scope::push(WaterfallRow row) {
  rows_.push_back(std::move(row));
  if (rows_.size() > most_rows) rows_.pop_front();
}

void Scope::reset_holds() {
  traces_.max.clear();
  traces_.min.clear();
  hits_.clear();
}

std::shared_ptr<const Traces> Scope::traces() const {
  auto traces = std::make_shared<Traces>(traces_);
  if (hits_.empty()) return traces;
  const std::size_t columns = traces_.columns.count;
  std::vector<double> scales(columns);
  for (std::size_t first = 0; first < hits_.size(); first += columns) {
    for (std::size_t column = 0; column < columns; ++column)
      scales[column] += hits_[first + column];
  }
  for (double& scale : scales) scale = scale > 0 ? 1 / scale : 0;
  traces->hit_rates.resize(hits_.size());
  for (std::size_t first = 0; first < hits_.size(); first += columns) {
    for (std::size_t column = 0; column < columns; ++column) {
      traces->hit_rates[first + column] =
          static_cast<float>(hits_[first + column] * scales[column]);
    }
  }
  return traces;
}

}  // namespace grism::live
