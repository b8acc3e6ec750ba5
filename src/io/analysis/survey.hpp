#pragma once

#include <cstdint>
#include <vector>

#include "spectrum/warnings.hpp"

namespace grism::io {

/// The results for every tuning of a recording, on one axis of frequency and one of time.
/// Frequencies count in bins from the first tuning's centre, and times in samples.
struct Survey {
  struct Extent {
    std::int64_t lowest_shift = 0, highest_shift = 0;  ///< Of the tunings' centres.
    std::uint64_t first_sample = 0, end_sample = 0;
  };
  /// One stay at one tuning.
  struct Visit {
    std::int64_t shift = 0;
    std::uint64_t end_sample = 0;
    std::uint64_t offset = 0;  ///< Added to the analyser's own count of samples.
  };
  /// Powers are as in `Spectrum`.
  struct Bin {
    std::int64_t index = 0;
    std::uint64_t spectra = 0;
    double mean = 0, max = 0, min = 0;
  };
  /// The samples in a row of the waterfall. Where frames overlap, so do rows.
  struct Row {
    std::uint64_t first_sample = 0, end_sample = 0;
  };
  /// Cells as `[row][column]`. Those of which nothing is known are negative.
  struct Grid {
    std::size_t rows = 0, columns = 0;
    double first_edge = 0;  ///< A bin reaches half a bin either side of its index.
    double bins_per_column = 1;
    std::vector<float> cells;
  };

  void add(Spectrum spectrum, const Visit& visit);
  /// Adds the survey of a later part, which has the same settings and extent.
  void merge(const Survey& later);
  /// If there are more rows than `most`, joins the briefest with their neighbours.
  void limit_rows(std::size_t most);

  std::int64_t first_bin() const;
  std::int64_t end_bin() const;
  std::size_t bins_per_column() const;
  std::size_t columns() const;
  /// The strongest in the mean trace. There must be bins.
  const Bin& peak() const;
  /// The share of a column's hits in each of the settings' levels, lowest first.
  Grid density() const;
  /// Powers in `lines` equal spans of the extent, oldest first.
  Grid waterfall(std::size_t lines) const;

  AnalyserSettings settings;
  Extent extent;
  spectrum::Quality quality;
  double noise_bandwidth_bins = 1;
  std::vector<Bin> bins;            ///< Those that some tuning covered, rising.
  std::vector<std::uint64_t> hits;  ///< `[level][column]`
  std::vector<Row> rows;
  std::vector<float> powers;  ///< `[row][column]`, and negative where nothing is known.
};

}  // namespace grism::io
