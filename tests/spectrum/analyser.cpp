#include <gmock/gmock.h>

#include <cstring>
#include <numbers>
#include <random>

#include "fft/planning.hpp"
#include "opencl/memory.hpp"
#include "reference.hpp"
#include "spectrum/totals.hpp"
#include "spectrum/uploader.hpp"
#include "spectrum/warnings.hpp"
#include "transfer/transfer.hpp"

namespace grism::reference {
namespace {

using Row = AnalyserSettings::Row;

const Device& device() {
  static const Device best = Device::best();
  return best;
}

Spectrum analysed(Samples& samples, const AnalyserSettings& settings) {
  Analyser analyser(device(), settings);
  analyser.push(encode(samples, settings));
  return analyser.result();
}

Samples spoiled(std::size_t count) {
  Samples samples = signal(count);
  samples[count / 7] = NAN;
  samples[count / 3] = {0, INFINITY};
  samples[count / 2] = 1e30;
  return samples;
}

const AnalyserSettings small = {.fft_size = 64, .waterfall_rows = 7};

/// One beside the tone that noise crosses now and then, one of no bins, and one with a ceiling.
std::vector<Analyser::Trigger> some_triggers(std::size_t bins) {
  std::vector<Analyser::Trigger> triggers(3, {std::vector<float>(bins, INFINITY)});
  std::fill(triggers[0].lower.end() - 15, triggers[0].lower.end(), 0.003F);
  triggers[2] = {std::vector(bins, 0.002F), 0.0025F};
  return triggers;
}

TEST(Analyser, TriggersFireOnTheFramesThatFftwFinds) {
  Samples samples = spoiled(9000);
  const std::vector<std::byte> bytes = encode(samples, small);
  Analyser analyser(device(), small);
  analyser.set_triggers(some_triggers(64));
  analyser.push(std::span(bytes).first(30001));
  std::vector hits = analyser.take_hits();
  analyser.push(std::span(bytes).subspan(30001));
  analyser.set_triggers({});
  expect_spectrum(analyser.result(), samples);
  analyser.push(bytes);
  std::ranges::copy(analyser.take_hits(), std::back_inserter(hits));
  expect_hits(hits, samples, small, some_triggers(64));
  EXPECT_THROW(analyser.set_triggers(some_triggers(63)), Error);
  EXPECT_THROW(analyser.set_triggers({{std::vector<float>(64, NAN)}}), Error);
}

TEST(Analyser, LoadStagesSeeScaledSamplesAtTheirPlaceInTheStream) {
  AnalyserSettings settings = small;
  settings.format = {SampleFormat::Component::i16};
  const Stage mixer = Stage{"mixer",
                            "const float turn = 2 * M_PI_F * (grism_position % 7) / 7;\n"
                            "value = grism_times(value, (float2)(cos(turn), sin(turn)));"};
  const Stage offset =
      Stage{"offset", "value.x += grism_position == spoil ? NAN : 0.25f;"}.scalar("ulong", "spoil");
  Samples samples = signal(5000);
  const std::vector<std::byte> bytes = encode(samples, settings);
  const std::uint64_t start = 5'000'000'003;
  Analyser analyser(device(), settings, {mixer, offset});
  analyser.set_arguments({{"spoil", start + 3000}});
  analyser.gap(start);
  analyser.push(std::span(bytes).first(4002));
  analyser.flush();
  analyser.push(std::span(bytes).subspan(4002));
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto sevenths = static_cast<double>((start + i) % 7);
    samples[i] = samples[i] * std::polar(1.0, 2 * std::numbers::pi * sevenths / 7) + 0.25;
  }
  samples[3000] = NAN;
  Spectrum result = analyser.result();
  for (auto& row : result.waterfall.rows) row.first_sample -= start;
  expect_spectrum(result, samples);

  analyser.set_arguments({});
  analyser.push(bytes);
  for (int call = 0; call < 2; ++call) {
    EXPECT_THAT([&] { analyser.result(); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("spoil")));
  }
}

TEST(Analyser, LargePiecesMayStartInsideASample) {
  Samples samples = signal(700'000);
  const std::vector<std::byte> bytes = encode(samples, small);
  Analyser analyser(device(), small);
  analyser.push(std::span(bytes).first(803));
  analyser.push(std::span(bytes).subspan(803));
  const Spectrum result = analyser.result();
  EXPECT_EQ(result.values, 2 * samples.size());
  expect_spectrum(result, samples);
}

TEST(Uploader, PassesOnEveryWholeSampleInOrderFromAnyMemory) {
  const Device gpu = with_limits(device(), {.compute_units = 1});
  const opencl::Pinned pinned(gpu, 40 << 20);
  const std::span<std::byte> bytes = pinned.bytes();
  std::minstd_rand random(1);
  for (std::size_t i = 0; i < bytes.size(); i += 101) bytes[i] = static_cast<std::byte>(random());
  const std::vector pageable(bytes.begin(), bytes.end());
  for (const std::span<const std::byte> from :
       {std::span(pageable), std::span<const std::byte>(bytes)}) {
    std::vector<std::byte> seen(from.size());
    std::size_t taken = 0;
    spectrum::Uploader uploader(gpu, 6, [&](cl_mem buffer, std::size_t samples) {
      transfer::read(gpu, buffer, 0, std::span(seen).subspan(taken, 6 * samples));
      taken += 6 * samples;
    });
    std::size_t pushed = 0;
    for (const std::size_t end : {600, 20 << 20, 30 << 20, 33 << 20, 40 << 20}) {
      // That is less than some of these pushes take, and more than others.
      uploader.expect(
          from.subspan(pushed).first(std::min<std::size_t>(10 << 20, from.size() - pushed)));
      uploader.push(from.first(end).subspan(std::exchange(pushed, end)));
    }
    uploader.flush();
    EXPECT_EQ(taken + uploader.pending_bytes(), from.size());
    EXPECT_EQ(uploader.pending_bytes(), from.size() % 6);
    EXPECT_EQ(std::memcmp(seen.data(), from.data(), taken), 0);
  }
}

TEST(Analyser, BadSamplesAreCountedAndPoisonNothing) {
  Samples samples = spoiled(9000);
  const Spectrum result = analysed(samples, small);
  EXPECT_EQ(result.invalid_spectra, 12);
  EXPECT_EQ(result.samples, 9000);
  expect_spectrum(result, samples);
}

TEST(Analyser, UnpacksEveryKindOfSample) {
  for (const char* name : {"cu8", "ci16_be", "cu32_le", "cf64_be", "ri8"}) {
    SCOPED_TRACE(name);
    AnalyserSettings settings = small;
    settings.format = SampleFormat::parse(name).value_or(SampleFormat{});
    settings.channels = 3;
    settings.channel = 1;
    Samples samples = signal(700);
    expect_spectrum(analysed(samples, settings), samples);
  }
}

TEST(Analyser, SwapsIAndQ) {
  AnalyserSettings settings = small;
  settings.swap_iq = true;
  Samples samples = signal(700);
  const Spectrum result = analysed(samples, settings);
  for (auto& sample : samples) sample = {sample.imag(), sample.real()};
  expect_spectrum(result, samples);
}

TEST(Analyser, CountsEachClippedValueOfItsChannelOnce) {
  for (const auto& [name, channels] :
       {std::pair{"cu8", 3U}, {"ci16_be", 3U}, {"ci16_le", 1U}, {"ri24_le", 1U}}) {
    SCOPED_TRACE(name);
    AnalyserSettings settings = small;
    settings.format = SampleFormat::parse(name).value_or(SampleFormat{});
    settings.channels = channels;
    settings.channel = channels / 2;
    const std::size_t parts = settings.format.complex ? 2 : 1;
    const double step = std::ldexp(2, -8 * static_cast<int>(settings.format.bytes() / parts));
    const double lowest = name[1] == 'u' ? step / 2 - 1 : -1, highest = lowest + 2 - step;
    Samples samples = signal(1501);
    for (auto& sample : samples) {
      sample = {std::clamp(2 * sample.real(), lowest, highest),
                std::clamp(2 * sample.imag(), lowest, highest)};
    }
    const std::vector<std::byte> bytes = encode(samples, settings);
    std::uint64_t clipped = 0;
    for (const auto& sample : samples) {
      for (const double value : {sample.real(), sample.imag()}) {
        clipped += value == lowest || value == highest ? 1 : 0;
      }
    }
    ASSERT_GT(clipped, 100);
    Analyser analyser(device(), settings);
    analyser.push(bytes);
    analyser.reset();
    analyser.push(std::span(bytes).first(1001));
    analyser.result();
    analyser.push(std::span(bytes).subspan(1001));
    Spectrum result = analyser.result();
    EXPECT_EQ(result.clipped_values, clipped);
    result.merge(result);
    EXPECT_EQ(result.values, 2 * parts * samples.size());
    EXPECT_DOUBLE_EQ(result.clipped_share(), 1.0 * clipped / (parts * samples.size()));
  }
}

TEST(Analyser, HugeFiniteSamplesReadTheirLevel) {
  Samples samples(64 + 16 * 9999, 0);
  std::fill(samples.begin() + 16 * 5000, samples.end(), 9e17);
  const Spectrum result = analysed(samples, small);
  EXPECT_EQ(result.invalid_spectra, 0);
  EXPECT_NEAR(result.max[32] / 81e34, 1, 1e-5);
  EXPECT_NEAR(result.mean[32] / 81e34, 0.5, 1e-3);
}

TEST(Analyser, WarnsWhereSinglePrecisionHidesASignal) {
  AnalyserSettings settings = small;
  settings.format = {SampleFormat::Component::f64, true, true};
  settings.channels = 3;
  settings.channel = 1;
  for (const double offset : {1.0, 1e6}) {
    Samples samples = signal(700);
    for (auto& sample : samples) sample = offset + 1e-3 * sample;
    spectrum::Quality quality;
    quality.add(analysed(samples, settings));
    const std::vector warnings = spectrum::warnings(quality, "it");
    ASSERT_EQ(warnings.size(), offset > 1 ? 1 : 0);
    if (offset > 1) {
      EXPECT_THAT(warnings[0].text, testing::HasSubstr("below -20 dBFS"));
    }
  }
}

TEST(Analyser, OddSizesShareColumns) {
  Samples samples = signal(30000);
  expect_spectrum(
      analysed(samples, {.fft_size = 75, .overlap = 0.99, .waterfall_rows = 4, .max_columns = 20}),
      samples);
}

TEST(Analyser, LongSpectraTakeSeveralPasses) {
  Samples samples = signal(1 << 19);
  const AnalyserSettings settings = {
      .fft_size = 1 << 17, .overlap = 0, .waterfall_rows = 2, .waterfall = Row::mean};
  // These look at the last bins alone, and at all bins for the tone.
  std::vector triggers = some_triggers(settings.fft_size);
  std::ranges::fill(std::span(triggers[0].lower).last(5000), 0);
  triggers[2].upper = INFINITY;
  Analyser analyser(device(), settings);
  analyser.set_triggers(triggers);
  analyser.push(encode(samples, settings));
  expect_spectrum(analyser.result(), samples);
  expect_hits(analyser.take_hits(), samples, settings, triggers);
}

TEST(Analyser, TheKernelsForGpusAgree) {
  for (const bool complex : {true, false}) {
    const AnalyserSettings settings = {.format = {.complex = complex},
                                       .fft_size = 64,
                                       .waterfall_rows = complex ? 5U : 0U,
                                       .spectra_per_row = 150,
                                       .waterfall = Row::mean};
    Samples samples = spoiled(30000);
    const Buffer buffer(device(), encode(samples, settings));
    spectrum::Totals totals(with_limits(device(), {.compute_units = 1}), settings);
    totals.add(buffer, (samples.size() - 64) / 16 + 1, 0);
    expect_spectrum(totals.result(), samples);

    totals.reset();
    const std::vector triggers = some_triggers(totals.bins());
    totals.set_triggers(triggers);
    totals.add(buffer, (samples.size() - 64) / 16 + 1, 0);
    expect_spectrum(totals.result(), samples);
    expect_hits(totals.take_hits(), samples, settings, triggers);
  }
}

TEST(Analyser, ManyBinsShareAColumnOnEitherKindOfDevice) {
  // 1025 bins make 35 columns of 30, so the last word, column and tile are all cut short.
  const AnalyserSettings settings = {
      .format = {.complex = false}, .fft_size = 2048, .waterfall_rows = 3, .max_columns = 35};
  Samples samples = spoiled(30000);
  const Buffer buffer(device(), encode(samples, settings));
  for (const Device& kind : {device(), with_limits(device(), {.compute_units = 1})}) {
    spectrum::Totals totals(kind, settings);
    totals.add(buffer, (samples.size() - 2048) / 512 + 1, 0);
    expect_spectrum(totals.result(), samples);
  }
}

TEST(Analyser, HowTheStreamIsCutDoesNotMatter) {
  Samples samples = signal(20000);
  const Spectrum whole = analysed(samples, small);
  const std::vector<std::byte> bytes = encode(samples, small);
  const Buffer on_device(device(), bytes);
  Analyser analyser(device(), small);
  std::mt19937 generator(5);
  for (std::size_t at = 0; at < bytes.size();) {
    std::size_t count =
        std::min<std::size_t>(generator() % (8 << generator() % 10), bytes.size() - at);
    if (at % 8 == 0 && generator() % 2 == 0) {
      count -= count % 8;
      analyser.push(on_device, at / 8, count / 8);
    } else {
      analyser.push(std::span(bytes).subspan(at, count));
    }
    at += count;
    if (generator() % 4 == 0) analyser.result();
  }
  const Spectrum pieces = analyser.result();
  EXPECT_EQ(pieces.max, whole.max);
  EXPECT_EQ(pieces.density.hits, whole.density.hits);
  EXPECT_EQ(pieces.waterfall.power, whole.waterfall.power);
  expect_spectrum(pieces, samples);
}

TEST(Analyser, NoFrameSpansAGap) {
  Samples samples = signal(100);
  Analyser analyser(device(), small);
  analyser.push(encode(samples, small));
  analyser.gap(1000);
  analyser.push(encode(samples, small));
  const Spectrum result = analyser.result();
  EXPECT_EQ(result.spectra, 6);
  EXPECT_EQ(result.waterfall.rows.at(3).first_sample, 1100);
}

TEST(Analyser, AResetForgetsResultsButNotTheStream) {
  Samples samples = signal(1000);
  const std::vector<std::byte> bytes = encode(samples, small);
  Analyser analyser(device(), small);
  analyser.push(std::span(bytes).first(8 * 500));
  analyser.reset();
  EXPECT_THAT(analyser.result().min, testing::Each(0));
  analyser.push(std::span(bytes).subspan(8 * 500));
  Spectrum result = analyser.result();
  for (auto& row : result.waterfall.rows) row.first_sample -= 448;
  expect_spectrum(result, {samples.begin() + 448, samples.end()});
}

TEST(Analyser, PartsOfARecordingMerge) {
  Samples samples = signal(4000), first(samples.begin(), samples.begin() + 1648),
          second(samples.begin() + 1600, samples.end());
  Spectrum merged = analysed(first, small);
  Analyser later(device(), small);
  later.gap(1600);
  later.push(encode(second, small));
  merged.merge(later.result());
  expect_spectrum(merged, samples);
  Spectrum other = merged;
  other.settings.overlap = 0;
  EXPECT_THROW(merged.merge(other), Error);
}

TEST(Analyser, AToneReadsItsLevelThroughEveryWindow) {
  // The noise bandwidths are those of SciPy's periodic windows.
  for (const auto& [window, bandwidth] : {std::pair{Window::hann, 1.5},
                                          {Window::hamming, 1.36283},
                                          {Window::blackman, 1.72676},
                                          {Window::blackman_harris, 2.00435},
                                          {Window::flattop, 3.77025},
                                          {Window::kaiser, 1.72141},
                                          {Window::rectangular, 1.0}}) {
    AnalyserSettings settings = small;
    settings.window = window;
    Samples tone(256);
    for (std::size_t i = 0; i < tone.size(); ++i) {
      tone[i] = std::polar(0.1, std::numbers::pi / 4 * static_cast<double>(i));
    }
    const Spectrum result = analysed(tone, settings);
    EXPECT_EQ(result.frequency(40), 0.125);
    EXPECT_NEAR(result.mean[40], 0.01, 1e-7);
    EXPECT_NEAR(result.noise_bandwidth_bins, bandwidth, 2e-4);
  }
}

TEST(Analyser, BadSettingsAreNamed) {
  for (const auto& [settings, name] :
       {std::pair<AnalyserSettings, const char*>{{.fft_size = 15}, "fft_size"},
        {{.overlap = NAN}, "overlap"},
        {{.channel = 1}, "channel"},
        {{.format = {.complex = false}, .swap_iq = true}, "swapped"},
        {{.density_levels = 256}, "density_levels"},
        {{.density_top_dbfs = -200}, "density_top_dbfs"},
        {{.waterfall_rows = SIZE_MAX}, "waterfall_rows"}}) {
    const AnalyserSettings bad = settings;
    EXPECT_THAT([&] { Analyser(device(), bad); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(name)));
  }
}

}  // namespace
}  // namespace grism::reference
