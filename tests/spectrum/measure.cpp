#include <gtest/gtest.h>

#include <cmath>
#include <complex>

#include "spectrum/detector.hpp"

namespace grism::spectrum {
namespace {

TEST(Measure, TheNextPeakIsNotTheShoulderOfTheLast) {
  const std::vector<float> powers = {1, 2, 100, 60, 70, 3, 1, 20, 1, 1};
  EXPECT_EQ(find_peak(powers, 0, 9, INFINITY), 2U);
  EXPECT_EQ(find_peak(powers, 0, 9, 100), 7U);
  EXPECT_EQ(find_peak(powers, 0, 9, 20), std::nullopt);
}

TEST(Measure, AFlatChannelOccupiesNinetyNinePercentOfItsWidth) {
  std::vector<float> powers(400);
  std::fill(powers.begin() + 100, powers.begin() + 300, 0.5F);
  const Channel channel = measure_channel(powers, {1000, 10, 400}, 2, 1500, 9000);
  EXPECT_NEAR(channel.power, 50, 1e-9);
  EXPECT_NEAR(channel.occupied_low, 2005, 1e-6);
  EXPECT_NEAR(channel.occupied_high, 3985, 1e-6);
}

TEST(Detector, TheKernelsForGpusFindTheSameBins) {
  const Device device = Device::best();
  const AnalyserSettings settings = {.fft_size = 512, .overlap = 0};
  std::vector<std::complex<float>> samples;
  for (int frame = 0; frame < 64; ++frame) {
    for (int i = 0; i < 512; ++i) {
      samples.emplace_back(std::polar(frame % 2 == 0 ? 0.1 : 0.01, M_PI * (frame - 32) * i / 32));
    }
  }
  Detector detector(device, settings, {.compute_units = 1});
  detector.set({{.kind = Trigger::Kind::level, .level_dbfs = -30}, {}, {0, 1, 512}});
  const Buffer buffer(device, samples);
  const std::span hits = detector.test(buffer, 64);
  for (unsigned frame = 0; frame < 64; frame += 2) {
    EXPECT_NEAR(hits[frame].power, 0.01, 1e-6);
    EXPECT_EQ(hits[frame].bin, 8 * frame);
    EXPECT_EQ(hits[frame + 1].power, 0);
  }
}

}  // namespace
}  // namespace grism::spectrum
