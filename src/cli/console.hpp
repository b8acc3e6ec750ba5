#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace grism::cli {

/// Prints "grism: warning: ..." on standard error.
void warn(std::string_view message);

/// Writes a file whole or not at all; "-" is standard output.
void write_output(const std::string& path, std::string_view contents);

/// One self-erasing line on standard error. It shows only on a terminal, and only in long runs.
class Progress {
 public:
  explicit Progress(std::string activity);
  Progress(const Progress&) = delete;
  ~Progress();

  /// Cheap enough to call for every block. `fraction` is 0 to 1, where the end is known.
  void update(std::optional<double> fraction, std::string_view detail = {});

 private:
  using Clock = std::chrono::steady_clock;

  std::string activity_;
  bool on_terminal_, shown_ = false;
  Clock::time_point start_ = Clock::now(), last_ = start_;
};

}  // namespace grism::cli
