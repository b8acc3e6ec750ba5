#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>

#include "support/files.hpp"

namespace grism::cli {
namespace {
constexpr std::string_view erase_line = "\r\033[K";
}

void warn(std::string_view message) {
  // A progress line may be standing there.
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "{}", erase_line);
  fmt::print(stderr, "grism: warning: {}\n", message);
}

void write_output(const std::string& path, std::string_view contents) {
  if (path == "-") {
    fmt::print("{}", contents);
  } else {
    write_file(path, contents);
  }
}

Progress::Progress(std::string activity)
    : activity_(std::move(activity)), on_terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (shown_) std::fputs(erase_line.data(), stderr);
}

void Progress::update(std::optional<double> fraction, std::string_view detail) {
  const Clock::time_point now = Clock::now();
  if (!on_terminal_ || now - last_ < std::chrono::milliseconds(shown_ ? 200 : 700)) return;
  last_ = now;
  shown_ = true;
  std::string estimate;
  if (fraction > 0) {
    const double elapsed = std::chrono::duration<double>(now - start_).count();
    estimate =
        fmt::format(" {:.0f}%, {:.0f} s left", 100 * *fraction, elapsed / *fraction - elapsed);
  }
  fmt::print(stderr, "{}{}{}  {}", erase_line, activity_, estimate, detail);
}

}  // namespace grism::cli
