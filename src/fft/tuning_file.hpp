#pragma once

#include <filesystem>
#include <optional>

#include "grism/device.hpp"
#include "plan/tuning.hpp"

namespace grism::fft {

/// By device.
using Tunings = std::map<std::string, plan::Tuning>;

/// Empty if the text is damaged, or of a later version.
std::optional<Tunings> parse_tunings(const std::string& text);

/// `$XDG_CONFIG_HOME/grism/tuning.tsv`. Its format is in docs/tuning.md.
std::filesystem::path tuning_path();

/// The file's answers for this device. Plans are right without any, so a missing or unreadable
/// file, or one of a later version, gives none.
plan::Tuning read_tuning(const Device& device);

/// Adds or replaces answers, and keeps the rest. Throws rather than replace a file that it
/// cannot read.
void store_tuning(const Device& device, const plan::Tuning& tuning);

}  // namespace grism::fft
