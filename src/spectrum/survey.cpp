#include "spectrum/survey.hpp"

#include <algorithm>
#include <cmath>

#include "support/arithmetic.hpp"

namespace grism::spectrum {
namespace {

constexpr float unknown = -1;

/// Of one tuning, from its centre.
std::int64_t lowest_bin(const AnalyserSettings& settings) {
  return settings.format.complex ? -static_cast<std::int64_t>(settings.fft_size / 2) : 0;
}

std::size_t bin_count(const AnalyserSettings& settings) {
  return settings.format.complex ? settings.fft_size : settings.fft_size / 2 + 1;
}

}  // namespace

Survey::Survey(const AnalyserSettings& settings, const Extent& extent)
    : settings(settings),
      extent(extent),
      first_bin(extent.lowest_shift + lowest_bin(settings)),
      end_bin(extent.highest_shift + lowest_bin(settings) + bin_count(settings)),
      bins_per_column_(ceil_div<std::size_t>(end_bin - first_bin, settings.max_columns)),
      columns_(ceil_div<std::size_t>(end_bin - first_bin, bins_per_column_)) {}

void Survey::add(const Spectrum& spectrum, const Visit& visit) {
  invalid_spectra += spectrum.invalid_spectra;
  if (spectrum.spectra == 0) return;
  if (spectra == 0) {
    // A column narrower than the analyser's would stay empty between two of those.
    bins_per_column_ = std::max(
        {bins_per_column_, spectrum.density.bins_per_column, spectrum.waterfall.bins_per_column});
    columns_ = ceil_div<std::size_t>(end_bin - first_bin, bins_per_column_);
    hits_.resize(settings.density_levels * columns_);
    waterfall_ = grid_of(extent.rows);
  }
  spectra += spectrum.spectra;
  noise_bandwidth_bins = spectrum.noise_bandwidth_bins;
  add_traces(spectrum, visit.shift);
  add_density(spectrum.density, visit.shift);
  if (extent.rows != 0) add_waterfall(spectrum.waterfall, visit);
}

const Survey::Bin& Survey::peak() const {
  return *std::ranges::max_element(bins_, {}, &Bin::mean);
}

Survey::Grid Survey::grid_of(std::size_t rows) const {
  return {rows, columns_, first_bin - 0.5, static_cast<double>(bins_per_column_),
          std::vector<float>(rows * columns_, unknown)};
}

std::size_t Survey::column_of(std::int64_t shift, std::size_t bin) const {
  return (shift - extent.lowest_shift + bin) / bins_per_column_;
}

void Survey::add_traces(const Spectrum& spectrum, std::int64_t shift) {
  const std::int64_t first = shift + lowest_bin(settings);
  std::vector<Bin> fresh(spectrum.mean.size());
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    fresh[i] = {first + static_cast<std::int64_t>(i), spectrum.spectra, spectrum.mean[i],
                spectrum.max[i], spectrum.min[i]};
  }
  const auto begin = std::ranges::lower_bound(bins_, first, {}, &Bin::index);
  const auto end = std::ranges::upper_bound(bins_, fresh.back().index, {}, &Bin::index);
  for (auto old = begin; old != end; ++old) {
    Bin& bin = fresh[old->index - first];
    bin.spectra += old->spectra;
    bin.mean += (old->mean - bin.mean) * old->spectra / bin.spectra;
    bin.max = std::max(bin.max, old->max);
    bin.min = std::min(bin.min, old->min);
  }
  const auto replaced = fresh.begin() + (end - begin);
  std::copy(fresh.begin(), replaced, begin);
  bins_.insert(end, replaced, fresh.end());
}

void Survey::add_density(const Spectrum::Density& density, std::int64_t shift) {
  for (std::size_t level = 0; level < settings.density_levels; ++level) {
    for (std::size_t column = 0; column < density.columns; ++column) {
      hits_[level * columns_ + column_of(shift, column * density.bins_per_column)] +=
          density.hits[level * density.columns + column];
    }
  }
}

void Survey::add_waterfall(const Spectrum::Waterfall& waterfall, const Visit& visit) {
  const double rows_per_sample =
      static_cast<double>(extent.rows) / (extent.end_sample - extent.first_sample);
  // A frame stands for the hop around its middle, where the window is open.
  const double lead = (settings.fft_size - settings.hop()) / 2.0;
  const auto edge = [&](std::size_t row) {
    if (row == 0) return (visit.first_sample - extent.first_sample) * rows_per_sample;
    if (row == waterfall.rows.size()) {
      return (visit.end_sample - extent.first_sample) * rows_per_sample;
    }
    return (waterfall.rows[row].first_sample + lead) * rows_per_sample;
  };
  for (std::size_t row = 0; row < waterfall.rows.size(); ++row) {
    if (waterfall.rows[row].spectra == 0) continue;
    const auto first = std::min<std::size_t>(std::lround(edge(row)), extent.rows - 1);
    const auto end = std::clamp<std::size_t>(std::lround(edge(row + 1)), first + 1, extent.rows);
    for (std::size_t column = 0; column < waterfall.columns; ++column) {
      const float power = waterfall.power[row * waterfall.columns + column];
      const std::size_t target = column_of(visit.shift, column * waterfall.bins_per_column);
      for (std::size_t line = first; line < end; ++line) {
        float& cell = waterfall_.cells[line * columns_ + target];
        cell = std::max(cell, power);
      }
    }
  }
}

Survey::Grid Survey::density() const {
  Grid grid = grid_of(hits_.size() / columns_);
  std::vector<double> totals(columns_);
  for (std::size_t cell = 0; cell < hits_.size(); ++cell) totals[cell % columns_] += hits_[cell];
  for (std::size_t cell = 0; cell < hits_.size(); ++cell) {
    const double total = totals[cell % columns_];
    if (total != 0) grid.cells[cell] = static_cast<float>(hits_[cell] / total);
  }
  return grid;
}

}  // namespace grism::spectrum
