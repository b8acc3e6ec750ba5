#include "fft/tuning_file.hpp"

#include <sstream>

#include "support/fail.hpp"
#include "support/files.hpp"

namespace grism::fft {
namespace {

constexpr std::string_view header = "grism tuning 1";

std::string name_of(const Device& device) {
  return fmt::format("{} ({})", device.info().name, device.info().platform);
}

}  // namespace

std::optional<Tunings> parse_tunings(const std::string& text) {
  std::istringstream lines(text);
  Tunings tunings;
  bool versioned = false;
  for (std::string line; std::getline(lines, line);) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.empty()) continue;
    if (!versioned) {
      versioned = line.ends_with(header);
      if (!versioned) return {};
      continue;
    }
    std::istringstream fields(line);
    std::string device, question, answer;
    std::getline(std::getline(fields, device, '\t'), question, '\t');
    if (!std::getline(fields, answer)) return {};
    tunings[device][question] = answer;
  }
  return tunings;
}

std::filesystem::path tuning_path() {
  const std::filesystem::path folder = user_folder("XDG_CONFIG_HOME", ".config");
  return folder.empty() ? folder : folder / "tuning.tsv";
}

plan::Tuning read_tuning(const Device& device) {
  return parse_tunings(read_file(tuning_path()).value_or("")).value_or(Tunings{})[name_of(device)];
}

void store_tuning(const Device& device, const plan::Tuning& tuning) {
  const std::filesystem::path path = tuning_path();
  if (path.empty())
    fail(Error::Kind::io, "there is no home folder to keep the tuning in; set XDG_CONFIG_HOME");
  std::optional<Tunings> tunings = parse_tunings(read_file(path).value_or(""));
  if (!tunings) {
    fail(Error::Kind::io, "{} is damaged or from a later Grism; move it away to tune afresh",
         path.string());
  }
  for (const auto& [question, answer] : tuning) (*tunings)[name_of(device)][question] = answer;
  std::string text = std::string(header) + '\n';
  for (const auto& [name, answers] : *tunings) {
    for (const auto& [question, answer] : answers) {
      text += fmt::format("{}\t{}\t{}\n", name, question, answer);
    }
  }
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  write_file(path, text);
}

}  // namespace grism::fft
