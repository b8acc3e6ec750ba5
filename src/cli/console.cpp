#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "cli/options.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace grism::cli {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view erase_line = "\r\033[K";
volatile std::sig_atomic_t signalled = 0;

}  // namespace

void erase_progress() {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "{}", erase_line);
}

void warn(std::string_view message) {
  erase_progress();
  fmt::print(stderr, "grism: warning: {}\n", message);
}

void write_output(const std::string& path, std::string_view contents) {
  if (path == "-") {
    fmt::print("{}", contents);
  } else {
    write_file(path, contents);
  }
}

void check_output(const std::string& path, const std::vector<std::string>& inputs) {
  if (path.empty() || path == "-") return;
  std::error_code missing;
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, missing)) throw UsageError(path + " is the input");
  }
  const fs::path folder = fs::absolute(path).parent_path();
  if (fs::is_directory(path, missing)) {
    fail(Error::Kind::io, "cannot write {}: it is a folder", path);
  }
  if (!fs::is_directory(folder, missing)) {
    fail(Error::Kind::io, "cannot write {}: there is no folder {}", path, folder.string());
  }
}

void catch_interrupt() {
  struct sigaction action {};
  action.sa_handler = [](int) { signalled = 1; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

bool interrupted() {
  return signalled != 0;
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
