#pragma once

#include "cli/console.hpp"
#include "cli/options.hpp"
#include "display/layout.hpp"
#include "grism/analyser.hpp"
#include "io/analysis/analysis.hpp"
#include "io/isolation/region.hpp"

/// Options that every command which analyses samples has.
namespace grism::cli {

/// INPUT, which may stay empty, `--format`, and osmocom_fft's options for radios. Warnings go to
/// standard error.
void add_source_options(
    Options& options, std::string& input, io::SourceOptions& source,
    const std::string& input_help =
        "A recording or a folder of them; - for a pipe; demo; or a radio such as rtl=0");
/// The part of those for a command that chooses the frequencies itself.
void add_radio_options(Options& options, std::string& input, io::SourceOptions& source);

void add_size_option(Options& options, std::size_t& width, std::size_t& height);
void add_levels_option(Options& options, std::optional<display::Range>& levels);
/// For `io::read_calibration`.
void add_calibration_option(Options& options, std::string& given);
void check_picture_name(const char* option, const std::string& path);
/// Of `-o` and `--csv`. A picture that is `refreshed` needs a file.
void check_outputs(const Options& options, const std::string& picture, const std::string& csv,
                   bool refreshed);

/// `--fft-size`, `--window`, `--kaiser-beta`, `--overlap` and `--channel`.
void add_analyser_options(Options& options, AnalyserSettings& settings);

/// `--rbw`, and with `band`, `--band` and `--taps`.
void add_zoom_options(Options& options, AnalyserSettings& settings, io::Zoom& zoom,
                      bool band = true);

/// Refuses values that are out of range as wrong usage, before anything is opened.
void check_options(const io::SourceOptions& source, const AnalyserSettings& settings);
void check_zoom(const Options& options, const io::Zoom& zoom);
void check_times(std::optional<double> start, std::optional<double> duration);

/// Unlike `open_source`, it lets several recordings differ in format, as an analysis does.
std::unique_ptr<io::Source> open_to_analyse(const std::string& input,
                                            const io::SourceOptions& options);

/// The value of `--band`.
io::Band band_in(const std::string& text);

/// Shows how far a run has come. Once it has something to keep, a signal ends the input instead of
/// the program.
io::Progress follow(Progress& progress);

}  // namespace grism::cli
