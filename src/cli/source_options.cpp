#include "cli/source_options.hpp"

#include <fmt/core.h>

#include "cli/console.hpp"
#include "spectrum/window_names.hpp"

namespace grism::cli {

void add_source_options(Options& options, io::SourceOptions& source) {
  source.warn = warn;
  options.hertz("-s,--samp-rate,--rate", source.rate, "RATE",
                "Samples a second: 2.4e6, 2.4M, 250k");
  options.hertz("-f,--center-freq,--frequency", source.centre, "CENTRE",
                "The centre frequency: 100e6, 433.92M, 2.4GHz");
  options.custom("--format", "FORMAT", "cu8, cs8, cs16, cf32, or any SigMF type such as ri16_le",
                 [&source](const std::string& text) {
                   source.format = SampleFormat::parse(text);
                   if (source.format) return;
                   throw UsageError(fmt::format(
                       "\"{}\" is not a sample format; pass cu8, cs8, cs16, cf32, or a SigMF type "
                       "such as ri16_le",
                       text));
                 });
}

void add_analyser_options(Options& options, AnalyserSettings& settings) {
  options.option("--fft-size", settings.fft_size, "N", "16 to 1048576 (default 1024)");
  options.choice("--window", settings.window, "WINDOW", "Default blackman-harris; one of",
                 spectrum::window_names());
  options.option("--kaiser-beta", settings.kaiser_beta, "BETA", "0 to 100 (default 8.6)");
  options.option("--overlap", settings.overlap, "X", "0 to 0.99 (default 0.75)");
  options.option("--channel", settings.channel, "N", "Of a recording with several, from 0");
}

void check_options(const io::SourceOptions& source, const AnalyserSettings& settings) {
  const auto within = [](const char* name, double value, double least, double most) {
    if (value >= least && value <= most) return;
    throw UsageError(fmt::format("{}: {} is not from {} to {}", name, value, least, most));
  };
  within("--fft-size", settings.fft_size, 16, 1 << 20);
  within("--overlap", settings.overlap, 0, 0.99);
  within("--kaiser-beta", settings.kaiser_beta, 0, 100);
  if (source.rate && *source.rate <= 0) throw UsageError("-s: the rate must be more than 0");
}

}  // namespace grism::cli
