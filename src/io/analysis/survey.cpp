#include "io/analysis/survey.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "spectrum/frames.hpp"
#include "support/arithmetic.hpp"

namespace grism::io {
namespace {

constexpr float unknown = -1;

/// Of one tuning, from its centre.
std::int64_t lowest_bin(const AnalyserSettings& settings) {
  return -static_cast<std::int64_t>(spectrum::bins_below_centre(settings));
}

/// Both are in rising order. Only the range that `fresh` covers is touched.
void join_bins(std::vector<Survey::Bin>& bins, std::vector<Survey::Bin> fresh) {
  if (bins.empty()) return bins.swap(fresh);
  if (fresh.empty()) return;
  auto old = std::ranges::lower_bound(bins, fresh.front().index, {}, &Survey::Bin::index);
  std::vector<Survey::Bin> added;
  for (const Survey::Bin& bin : fresh) {
    while (old != bins.end() && old->index < bin.index) ++old;
    if (old == bins.end() || old->index != bin.index) {
      added.push_back(bin);
      continue;
    }
    old->spectra += bin.spectra;
    old->mean += (bin.mean - old->mean) * bin.spectra / old->spectra;
    old->max = std::max(old->max, bin.max);
    old->min = std::min(old->min, bin.min);
  }
  if (added.empty()) return;
  const auto middle = bins.insert(bins.end(), added.begin(), added.end());
  std::ranges::inplace_merge(bins, middle, {}, &Survey::Bin::index);
}

void keep_peaks(std::span<float> into, std::span<const float> row) {
  for (std::size_t i = 0; i < row.size(); ++i) into[i] = std::max(into[i], row[i]);
}

Survey::Grid empty_grid(const Survey& survey, std::size_t rows) {
  return {rows, survey.columns(), survey.first_bin() - 0.5,
          static_cast<double>(survey.bins_per_column()),
          std::vector<float>(rows * survey.columns(), unknown)};
}

}  // namespace

std::int64_t Survey::first_bin() const {
  return extent.lowest_shift + lowest_bin(settings);
}

std::int64_t Survey::end_bin() const {
  const std::size_t own = spectrum::bin_count(settings);
  return extent.highest_shift + lowest_bin(settings) + static_cast<std::int64_t>(own);
}

std::size_t Survey::bins_per_column() const {
  return ceil_div<std::size_t>(end_bin() - first_bin(), settings.max_columns);
}

std::size_t Survey::columns() const {
  return ceil_div<std::size_t>(end_bin() - first_bin(), bins_per_column());
}

const Survey::Bin& Survey::peak() const {
  return *std::ranges::max_element(bins, {}, &Bin::mean);
}

void Survey::add(Spectrum spectrum, const Visit& visit) {
  quality.add(spectrum);
  noise_bandwidth_bins = spectrum.noise_bandwidth_bins;
  const std::size_t width = columns(), shared = bins_per_column();
  // The survey's column for each of the spectrum's.
  const auto targets_of = [&](const auto& grid) {
    std::vector<std::size_t> targets(grid.columns);
    for (std::size_t column = 0; column < grid.columns; ++column) {
      targets[column] =
          (visit.shift - extent.lowest_shift + column * grid.bins_per_column) / shared;
    }
    return targets;
  };

  // The first grid is taken over if its columns are the survey's, as fresh memory is slow to fill.
  const auto fits = [&](const auto& grid) {
    return visit.shift == extent.lowest_shift && grid.bins_per_column == shared &&
           grid.columns == width;
  };

  Spectrum::Waterfall& waterfall = spectrum.waterfall;
  const std::size_t overhang = settings.span() - settings.hop();
  std::vector<std::size_t> targets = targets_of(waterfall);
  const bool taken = powers.empty() && fits(waterfall);
  if (taken) powers = std::move(waterfall.power);
  powers.resize((rows.size() + waterfall.rows.size()) * width, unknown);
  for (std::size_t row = 0; row < waterfall.rows.size(); ++row) {
    const std::uint64_t first = visit.offset + waterfall.rows[row].first_sample;
    if (row != 0) rows.back().end_sample = first + overhang;
    rows.push_back({first, visit.end_sample});
    const std::span<float> cells = std::span(powers).subspan((rows.size() - 1) * width, width);
    if (waterfall.rows[row].spectra == 0) std::ranges::fill(cells, unknown);
    if (waterfall.rows[row].spectra == 0 || taken) continue;
    for (std::size_t column = 0; column < waterfall.columns; ++column) {
      float& cell = cells[targets[column]];
      cell = std::max(cell, waterfall.power[row * waterfall.columns + column]);
    }
  }
  if (spectrum.spectra == 0) return;

  Spectrum::Density& density = spectrum.density;
  if (hits.empty() && fits(density)) hits = std::exchange(density, {}).hits;
  hits.resize(settings.density_levels * width);
  targets = targets_of(density);
  for (std::size_t level = 0; level < settings.density_levels; ++level) {
    for (std::size_t column = 0; column < density.columns; ++column) {
      hits[level * width + targets[column]] += density.hits[level * density.columns + column];
    }
  }

  std::vector<Bin> fresh(spectrum.mean.size());
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    fresh[i] = {visit.shift + lowest_bin(settings) + static_cast<std::int64_t>(i), spectrum.spectra,
                spectrum.mean[i], spectrum.max[i], spectrum.min[i]};
  }
  join_bins(bins, std::move(fresh));
}

void Survey::merge(const Survey& later) {
  quality.merge(later.quality);
  noise_bandwidth_bins = later.noise_bandwidth_bins;
  join_bins(bins, later.bins);
  hits.resize(std::max(hits.size(), later.hits.size()));
  std::ranges::transform(later.hits, hits, hits.begin(), std::plus());
  rows.insert(rows.end(), later.rows.begin(), later.rows.end());
  powers.insert(powers.end(), later.powers.begin(), later.powers.end());
}

void Survey::limit_rows(std::size_t most) {
  if (rows.size() <= most) return;
  // Rows that start in one span become one. Halving their number makes this seldom needed.
  const std::uint64_t start = rows[0].first_sample;
  const std::uint64_t span = ceil_div<std::uint64_t>(rows.back().end_sample - start, most / 2);
  const std::size_t width = columns();
  std::size_t last = 0;
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const std::span<const float> cells = std::span(powers).subspan(row * width, width);
    if ((rows[row].first_sample - start) / span == (rows[last].first_sample - start) / span) {
      rows[last].end_sample = rows[row].end_sample;
      keep_peaks(std::span(powers).subspan(last * width), cells);
    } else if (++last != row) {
      rows[last] = rows[row];
      std::ranges::copy(cells, &powers[last * width]);
    }
  }
  rows.resize(last + 1);
  powers.resize(rows.size() * width);
}

Survey::Grid Survey::waterfall(std::size_t lines) const {
  Grid grid = empty_grid(*this, lines);
  const double lines_per_sample =
      static_cast<double>(lines) / (extent.end_sample - extent.first_sample);
  // Rows that overlap meet in the middle, so a frame stands for the hop where its window is open.
  const auto line_at = [&](std::uint64_t own, std::uint64_t neighbours) {
    return ((own + neighbours) / 2.0 - static_cast<double>(extent.first_sample)) * lines_per_sample;
  };
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto [start, stop] = rows[row];
    const std::uint64_t before = row > 0 ? rows[row - 1].end_sample : start;
    const std::uint64_t after = row + 1 < rows.size() ? rows[row + 1].first_sample : stop;
    const double top = line_at(start, std::max(start, before));
    const double bottom = line_at(stop, std::min(stop, after));
    // A row too brief to reach the middle of a line shows in the one that it lies in.
    const auto first =
        std::min(static_cast<std::size_t>(std::min(top + 0.5, (top + bottom) / 2)), lines - 1);
    const auto end = std::clamp<std::size_t>(std::lround(bottom), first + 1, lines);
    for (std::size_t line = first; line < end; ++line) {
      keep_peaks(std::span(grid.cells).subspan(line * grid.columns),
                 std::span(powers).subspan(row * grid.columns, grid.columns));
    }
  }
  return grid;
}

Survey::Grid Survey::density() const {
  Grid grid = empty_grid(*this, hits.size() / columns());
  std::vector<double> totals(grid.columns);
  for (std::size_t first = 0; first < hits.size(); first += grid.columns) {
    for (std::size_t i = 0; i < grid.columns; ++i) totals[i] += hits[first + i];
  }
  for (std::size_t first = 0; first < hits.size(); first += grid.columns) {
    for (std::size_t i = 0; i < grid.columns; ++i) {
      if (totals[i] != 0) grid.cells[first + i] = static_cast<float>(hits[first + i] / totals[i]);
    }
  }
  return grid;
}

}  // namespace grism::io
