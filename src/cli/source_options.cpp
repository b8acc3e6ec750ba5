#include "cli/source_options.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "display/units.hpp"
#include "io/numbers.hpp"
#include "io/radios/device_string.hpp"
#include "io/recordings/playlist.hpp"
#include "spectrum/frames.hpp"
#include "spectrum/names.hpp"
#include "support/text.hpp"

namespace grism::cli {
namespace {

void add_front_end_options(Options& options, io::RadioOptions& radio) {
  options.option("-g,--gain", radio.gain_db, "DB", "A radio's overall gain");
  options.repeatable(
      "-G,--gains", "STAGE:DB,...", "Its gain by stage, such as LNA:16,VGA:20",
      [&radio](const std::string& text) {
        for (const std::string& item : split_fields(text, ",")) {
          const std::vector<std::string> parts = split_fields(item, ":=");
          const std::optional<double> decibels = io::parse_number(parts.back());
          if (parts.size() != 2 || !decibels) {
            throw UsageError(fmt::format("\"{}\" is not a gain such as LNA:16", item));
          }
          radio.stage_gains_db.emplace_back(parts[0], *decibels);
        }
      });
  options.option("-A,--antenna", radio.antenna, "NAME", "Its antenna port");
  options.option("-c,--freq-corr", radio.correction_ppm, "PPM", "Its frequency correction");
  options.option("--clock-source", radio.clock_source, "NAME", "Such as internal or external");
  const Names<std::optional<bool>> modes = {{"0", false}, {"1", false}, {"2", true}};
  options.choice("--dc-offset-mode", radio.automatic_dc_offset, "MODE", "2 is automatic", modes);
  options.choice("--iq-balance-mode", radio.automatic_iq_balance, "MODE", "2 is automatic", modes);
}

void add_device_options(Options& options, std::string& input, io::SourceOptions& source) {
  source.warn = warn;
  source.names = {"--format", "-s", "-f", "--real", "--swap-iq"};
  options.custom("-a,--args", "DEVICE", "A radio: rtl=0, hackrf=0, uhd, rtl_tcp=HOST:PORT, ...",
                 [&input](const std::string& text) {
                   if (!input.empty()) throw UsageError("give a radio or INPUT, not both");
                   const bool named = !text.empty() && io::DeviceString::parse(text);
                   input = named ? text : text.empty() ? "soapy" : "soapy," + text;
                 });
  options.hertz("-s,--samp-rate,--rate", source.rate, "RATE",
                "Samples a second: 2.4e6, 2.4M, 250k");
  options.flag("--swap-iq", source.swap_iq, "Q comes before I, which mirrors the spectrum");
}

}  // namespace

void add_radio_options(Options& options, std::string& input, io::SourceOptions& source) {
  add_device_options(options, input, source);
  add_front_end_options(options, source.radio);
}

void add_source_options(Options& options, std::string& input, io::SourceOptions& source,
                        const std::string& input_help) {
  options.argument("INPUT", input, input_help, false);
  add_device_options(options, input, source);
  options.hertz("-f,--center-freq,--frequency", source.centre, "CENTRE",
                "The centre frequency: 100e6, 433.92M, 2.4GHz");
  options.custom("--format", "FORMAT", "cu8, cs8, cs16, cf32, or any SigMF type such as ri16_le",
                 [&source](const std::string& text) { source.format = io::format_named(text); });
  options.flag("--real", source.real, "A WAV file's channels are real signals, not I and Q");
  add_front_end_options(options, source.radio);
}

void add_size_option(Options& options, std::size_t& width, std::size_t& height) {
  options.custom(
      "--size", "WxH", fmt::format("In pixels (default {}x{})", width, height),
      [&](const std::string& text) {
        const auto [across, down] = parse_size(text).value_or(std::pair(0, 0));
        if (across < 640 || across > 8192 || down < 400 || down > 8192) {
          throw UsageError(fmt::format("\"{}\" is not a size from 640x400 to 8192x8192", text));
        }
        width = across;
        height = down;
      });
}

void add_levels_option(Options& options, std::optional<display::Range>& levels) {
  options.custom("--levels", "LOW:HIGH", "The range shown (default: fitted to the signal)",
                 [&levels](const std::string& text) {
                   const auto [low, high] = parse_range(text).value_or(std::pair(0, 0));
                   if (low < -400 || high < low + 1 || high > 400) {
                     throw UsageError(fmt::format("\"{}\" is not a range such as -120:0", text));
                   }
                   levels = {low, high};
                 });
}

void add_calibration_option(Options& options, std::string& given) {
  options.option("--calibration", given, "DB|FILE",
                 "What to add to dBFS for dBm: one offset, or a CSV over frequency");
}

void check_picture_name(const char* option, const std::string& path) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  if (!ending.empty() && ending != ".png") {
    throw UsageError(
        fmt::format("{}: the picture is a PNG, so it cannot end in {}", option, ending));
  }
}

void check_outputs(const Options& options, const std::string& picture, const std::string& csv,
                   bool refreshed) {
  using std::filesystem::path;
  if (refreshed && picture == "-") {
    throw UsageError("-o needs a file's name, since the picture is replaced again and again");
  }
  if ((picture == "-") + (csv == "-") + options.json() > 1) {
    throw UsageError("only one of -o -, --csv - and --json can have standard output");
  }
  if (!csv.empty() && path(csv).lexically_normal() == path(picture).lexically_normal()) {
    throw UsageError("-o and --csv name the same file");
  }
  check_picture_name("-o", picture);
}

void add_analyser_options(Options& options, AnalyserSettings& settings) {
  options.option("--fft-size", settings.fft_size, "N",
                 "16 to 1048576, or such as 64k (default 1024)");
  options.choice("--window", settings.window, "WINDOW", "Default blackman-harris; one of",
                 spectrum::window_names);
  options.option("--kaiser-beta", settings.kaiser_beta, "BETA", "0 to 100 (default 8.6)");
  options.option("--overlap", settings.overlap, "X", "0 to 0.99 (default 0.75)");
  options.option("--channel", settings.channel, "N", "Of a recording with several, from 0");
}

void add_zoom_options(Options& options, AnalyserSettings& settings, io::Zoom& zoom, bool band) {
  options.hertz("--rbw", zoom.rbw, "HZ",
                "The resolution bandwidth, from which the FFT size follows");
  if (!band) return;
  options.custom("--band", "LOW:HIGH", "Zoom in on these frequencies, such as 433.8M:434M",
                 [&zoom](const std::string& text) { zoom.band = band_in(text); });
  options.option("--taps", settings.taps, "N",
                 "2 to 32 make the FFT a filter bank that leaks less");
}

void check_zoom(const Options& options, const io::Zoom& zoom) {
  if (zoom.rbw.value_or(1) <= 0) throw UsageError("--rbw must be more than 0");
  if (zoom.rbw && options.given("--fft-size")) {
    throw UsageError("--rbw sets the FFT size, so it cannot go with --fft-size");
  }
}

void check_options(const io::SourceOptions& source, const AnalyserSettings& settings) {
  require_within("--fft-size", settings.fft_size, 16, 1 << 20);
  require_within("--taps", settings.taps, 1, spectrum::most_taps);
  require_within("--overlap", settings.overlap, 0, 0.99);
  require_within("--kaiser-beta", settings.kaiser_beta, 0, 100);
  if (source.rate && *source.rate <= 0) throw UsageError("-s: the rate must be more than 0");
}

void check_times(std::optional<double> start, std::optional<double> duration) {
  if (start.value_or(0) < 0) throw UsageError("--start must not be negative");
  if (duration.value_or(1) <= 0) throw UsageError("--duration must be more than 0");
}

std::unique_ptr<io::Source> open_to_analyse(const std::string& input,
                                            const io::SourceOptions& options) {
  if (!io::holds_recordings(input)) return io::open_source(input, options);
  return std::make_unique<io::Playlist>(std::vector{input}, options);
}

io::Band band_in(const std::string& text) {
  if (const std::optional<io::Band> band = io::parse_band(text)) return *band;
  throw UsageError(fmt::format("\"{}\" is not a band from low to high, such as 433.8M:434M", text));
}

io::Progress follow(Progress& progress) {
  return [&progress, listening = false](std::uint64_t done,
                                        std::optional<std::uint64_t> total) mutable {
    if (!std::exchange(listening, true)) catch_interrupt();
    progress.update(total ? std::optional(static_cast<double>(done) / *total) : std::nullopt,
                    display::quantity(done, "samples", 3));
    return !interrupted();
  };
}

}  // namespace grism::cli
