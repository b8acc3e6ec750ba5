#pragma once

#include <optional>

#include "display/canvas.hpp"
#include "io/analysis/analysis.hpp"

namespace grism::display {

struct PictureStyle {
  std::size_t width = 1600, height = 1000;
  bool per_hertz = false;
  std::optional<Range> levels;  ///< As shown; fitted to the signal if left out.
  /// If given, these replace the heading's second line and the usual view of the fitted ranges.
  std::string facts;
  std::function<View(const View::Ranges&)> arrange;

  Layout layout() const;
  /// Of pixels in the waterfall.
  std::size_t rows() const;
};

/// Density and traces over a waterfall, for a report.
struct Picture {
  /// The analysis must have been asked for as many `picture_rows` as the waterfall has pixels.
  Picture(const io::Analysis& analysis, const PictureStyle& style);

  static constexpr Colour max_colour = 0xFF6B5E, mean_colour = 0xFFFFFF, min_colour = 0x8FA3C8,
                          annotation_colour = 0x5CF2E0, plot_colour = 0x0A0D1A,
                          no_data_colour = 0x3A3D46;

  View view;
  Canvas canvas;

 private:
  Picture(const io::Analysis& analysis, const PictureStyle& style,
          const io::Survey::Grid& waterfall);
};

}  // namespace grism::display
