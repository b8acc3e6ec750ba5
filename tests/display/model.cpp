#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "display/canvas.hpp"
#include "display/units.hpp"

namespace grism::display {
namespace {

TEST(Resample, ShrinkingKeepsAToneAtItsFullLevelWhereverItLies) {
  constexpr std::size_t bins = 65536, pixels = 800;
  for (const std::size_t bin : {0, 1, 81, 82, 32768, 40001, 65535}) {
    std::vector<float> cells(bins, 1e-9F);
    cells[bin] = 1;
    const std::vector<float> row = resample(cells, bins, {0, 1.0 * pixels / bins}, {}, pixels, 1);
    EXPECT_EQ(row[(2 * bin + 1) * pixels / (2 * bins)], 1) << bin;
    EXPECT_EQ(std::ranges::count(row, 1e-9F), pixels - 1) << bin;
  }
}

TEST(Resample, NoSizeOrDirectionLosesAPeak) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const auto size = [&] { return 1 + random() % 40; };
    const std::size_t columns = size(), rows = size(), width = size(), height = size();
    std::vector<float> cells(columns * rows, 0.001F);
    cells[random() % cells.size()] = 1;
    const Placement upwards{1.0 * height, -1.0 * height / rows};
    const std::vector<float> pixels =
        resample(cells, columns, {0, 1.0 * width / columns}, upwards, width, height);
    EXPECT_EQ(std::ranges::max(pixels), 1) << trial;
    EXPECT_GT(std::ranges::min(pixels), 0) << trial;
  }
}

TEST(Resample, EnlargingSpreadsNothingIntoEmptyCells) {
  const std::vector<float> cells = {0, 1, 0};
  EXPECT_EQ(resample(cells, 3, {0, 3}, {}, 9, 1), (std::vector<float>{0, 0, 0, 1, 1, 1, 0, 0, 0}));
}

TEST(Resample, AQuantileIsThatOfTheSortedPositiveValues) {
  std::mt19937 random(1);
  for (const float spread : {0.0F, 0.001F, 25.0F}) {
    std::vector<float> positive(1001);
    for (float& value : positive) value = std::exp2(spread * (random() % 2001 / 1000.0F - 1));
    std::vector<float> values = {0, -1, -0.0F};
    values.insert(values.begin() + 1, positive.begin(), positive.end());
    std::ranges::sort(positive);
    for (std::size_t eighth = 0; eighth <= 8; ++eighth) {
      EXPECT_EQ(quantile(values, eighth / 8.0), positive[eighth * 125]) << spread << " " << eighth;
    }
  }
  EXPECT_EQ(quantile(std::vector<float>{0, -1}, 0.5), 0);
}

TEST(Resample, AnOutlineKeepsTheExtremesOfEachColumn) {
  const std::vector<Point> points = {{0.1, 5}, {0.3, 9}, {0.5, 4}, {0.7, 1}, {0.9, 5}, {1.5, 7}};
  std::vector<double> heights;
  for (const Point& point : outline(points)) heights.push_back(point.y);
  EXPECT_EQ(heights, (std::vector<double>{9, 1, 7}));
}

TEST(Canvas, ATraceOfFewBinsOnManyPixelsIsSmoothAndAntialiased) {
  constexpr std::size_t bins = 1024, width = 3840;
  const auto height_at = [](double x) { return 50 + 40 * std::sin(x / 60); };
  std::vector<Point> points;
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const double x = (bin + 0.5) * width / bins;
    points.push_back({x, height_at(x)});
  }
  Canvas canvas(width, 100, 0);
  canvas.line(outline(points), 0xFF, 1.5, 1);
  std::set<Colour> shades;
  for (std::size_t x = 5; x < width - 5; ++x) {
    double ink = 0, moment = 0;
    for (std::size_t y = 0; y < 100; ++y) {
      const Colour shade = canvas.pixel(x, y);
      if (shade != 0) shades.insert(shade);
      ink += shade;
      moment += shade * (y + 0.5);
    }
    ASSERT_NEAR(moment / ink, height_at(x + 0.5), 0.15) << x;
  }
  EXPECT_GT(shades.size(), 50);
}

TEST(Canvas, TextThatIsNotUtf8DoesNotSpoilThePicture) {
  Canvas canvas(100, 20, 0);
  EXPECT_GT(canvas.text({0, 10}, "caf\xE9.cu8", {.colour = 0xFFFFFF}), 0);
  EXPECT_TRUE(canvas.png().starts_with("\x89PNG"));
}

TEST(Ruler, EveryLabelReadsTheValueAtItsPixel) {
  for (const double centre : {77500.0, 433.92e6, 10.4895e9}) {
    for (const double span : {12.0, 12001.0, 48e3}) {
      const Axis axis{centre - span / 2, centre + span / 2, 100, 1500};
      const Ruler ruler = Ruler::of(axis, "Frequency", "Hz", Ruler::Unit::prefixed, {40, 8});
      EXPECT_EQ(ruler.title, centre < 1e6 ? "Frequency (kHz)" : "Frequency (MHz)");
      EXPECT_GE(ruler.ticks.size(), 3);
      for (const Ruler::Tick& tick : ruler.ticks) {
        EXPECT_NEAR(std::stod(tick.label) * (centre < 1e6 ? 1e3 : 1e6), axis.value(tick.pixel),
                    span * 1e-5);
      }
    }
  }
}

TEST(Ruler, ASpanTooSmallToResolveHasNoTicks) {
  EXPECT_TRUE(Ruler::of({1e20, 1e20, 0, 800}, "", "", Ruler::Unit::plain, {}).ticks.empty());
}

TEST(Colours, MapsGrowLighter) {
  const auto lightness = [](Colour colour) {
    return 0.3 * (colour >> 16) + 0.59 * (colour >> 8 & 255) + 0.11 * (colour & 255);
  };
  for (const ColourMap* map : {&ColourMap::density(), &ColourMap::waterfall(),
                               &ColourMap::all().at("viridis"), &ColourMap::all().at("inferno")}) {
    for (int step = 0; step < 20; ++step) {
      EXPECT_LT(lightness((*map)(step / 20.0)), lightness((*map)((step + 1) / 20.0)));
    }
  }
}

TEST(Units, QuantitiesTakeAPrefixAndSilenceHasALevel) {
  EXPECT_EQ(quantity(433.92e6, "Hz", 10), "433.92 MHz");
  EXPECT_EQ(quantity(-0.0025, "s"), "-2.5 ms");
  EXPECT_EQ(decibels(0), -300);
}

}  // namespace
}  // namespace grism::display
