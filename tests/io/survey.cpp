#include "io/analysis/survey.hpp"

#include <gtest/gtest.h>

namespace grism::io {
namespace {

TEST(Survey, JoiningRowsKeepsEveryPeakAtItsTime) {
  Survey survey{.settings = {.fft_size = 16, .overlap = 0, .density_levels = 0},
                .extent = {.end_sample = 160000}};
  for (std::uint64_t visit = 0; visit < 10000; ++visit) {
    Spectrum seen{.settings = survey.settings,
                  .waterfall = {16, 1, {{16 * visit, 1}}, std::vector<float>(16)}};
    seen.waterfall.power[3] = visit == 4550 ? 1 : 0;
    survey.add(seen, {.end_sample = 16 * (visit + 1)});
    survey.limit_rows(200);
    ASSERT_LE(survey.rows.size(), 200);
  }
  const Survey::Grid grid = survey.waterfall(10);
  for (std::size_t cell = 0; cell < grid.cells.size(); ++cell) {
    EXPECT_EQ(grid.cells[cell], cell == 4 * 16 + 3 ? 1 : 0) << cell;
  }
}

TEST(Survey, TheFirstVisitAndLaterOnesAddUpAlike) {
  Survey survey{.settings = {.fft_size = 16, .overlap = 0, .density_levels = 2, .max_columns = 2},
                .extent = {.end_sample = 64}};
  const Spectrum seen{.settings = survey.settings,
                      .spectra = 1,
                      .density = {2, 8, {1, 3, 7, 5}},
                      .waterfall = {2, 8, {{0, 0}, {16, 1}}, {0, 0, 4, 9}}};
  survey.add(seen, {.end_sample = 32});
  survey.add(seen, {.end_sample = 64, .offset = 32});
  EXPECT_EQ(survey.hits, (std::vector<std::uint64_t>{2, 6, 14, 10}));
  // Nothing is known of a row without a valid spectrum.
  EXPECT_EQ(survey.powers, (std::vector<float>{-1, -1, 4, 9, -1, -1, 4, 9}));
}

}  // namespace
}  // namespace grism::io
