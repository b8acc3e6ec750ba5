#pragma once

#include <cstdint>
#include <vector>

#include "grism/analyser.hpp"

namespace grism::spectrum {

/// The results for every tuning of a recording, on one axis of frequency and one of time.
/// Frequencies count in bins from the first tuning's centre, and times in samples.
class Survey {
 public:
  struct Extent {
    std::int64_t lowest_shift = 0, highest_shift = 0;  ///< Of the tunings' centres.
    std::uint64_t first_sample = 0, end_sample = 0;
    std::size_t rows = 0;  ///< Of the waterfall.
  };
  /// One unbroken stay at one tuning.
  struct Visit {
    std::int64_t shift = 0;
    std::uint64_t first_sample = 0, end_sample = 0;
  };
  /// Powers are as in `Spectrum`.
  struct Bin {
    std::int64_t index = 0;
    std::uint64_t spectra = 0;
    double mean = 0, max = 0, min = 0;
  };
  /// Cells as `[row][column]`. Those of which nothing is known are negative.
  struct Grid {
    std::size_t rows = 0, columns = 0;
    double first_edge = 0;  ///< A bin reaches half a bin either side of its index.
    double bins_per_column = 1;
    std::vector<float> cells;
  };

  Survey(const AnalyserSettings& settings, const Extent& extent);

  /// The analyser's stream began at the extent's first sample.
  void add(const Spectrum& spectrum, const Visit& visit);

  /// Those that some tuning covered, rising.
  const std::vector<Bin>& bins() const { return bins_; }
  /// The strongest in the mean trace. There must be bins.
  const Bin& peak() const;
  /// The share of a column's hits in each of the settings' levels, lowest first.
  Grid density() const;
  /// Powers, oldest first.
  const Grid& waterfall() const { return waterfall_; }

  const AnalyserSettings settings;
  const Extent extent;
  const std::int64_t first_bin, end_bin;
  std::uint64_t spectra = 0, invalid_spectra = 0;
  double noise_bandwidth_bins = 1;

 private:
  Grid grid_of(std::size_t rows) const;
  std::size_t column_of(std::int64_t shift, std::size_t bin) const;
  void add_traces(const Spectrum& spectrum, std::int64_t shift);
  void add_density(const Spectrum::Density& density, std::int64_t shift);
  void add_waterfall(const Spectrum::Waterfall& waterfall, const Visit& visit);

  std::size_t bins_per_column_, columns_;
  std::vector<Bin> bins_;
  std::vector<std::uint64_t> hits_;
  Grid waterfall_;
};

}  // namespace grism::spectrum
