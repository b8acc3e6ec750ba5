#pragma once

#include "cli/options.hpp"
#include "grism/analyser.hpp"
#include "io/source.hpp"

/// Options that every command which analyses samples has.
namespace grism::cli {

/// `-s`, `-f` and `--format`. Warnings go to standard error.
void add_source_options(Options& options, io::SourceOptions& source);

/// `--fft-size`, `--window`, `--kaiser-beta`, `--overlap` and `--channel`.
void add_analyser_options(Options& options, AnalyserSettings& settings);

/// Refuses values that are out of range as wrong usage, before anything is opened.
void check_options(const io::SourceOptions& source, const AnalyserSettings& settings);

}  // namespace grism::cli
