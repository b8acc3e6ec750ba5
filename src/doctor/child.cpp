#include "doctor/child.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

namespace grism::doctor {
namespace {

/// A message is one of these, its text, and a zero byte.
constexpr char answer_mark = '=', error_mark = '!';

[[noreturn]] void serve(int pipe, const std::function<void(const Child::Send&)>& work) {
  // What a driver prints must not land in the report.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const auto send = [pipe](char mark, std::string_view text) {
    dprintf(pipe, "%c%s%c", mark, std::string(text).c_str(), 0);
  };
  try {
    work([&](std::string_view text) { send(answer_mark, text); });
  } catch (const std::exception& error) {
    send(error_mark, error.what());
  }
  _exit(0);
}

}  // namespace

Child::Child(double seconds, const std::function<void(const Send&)>& work) : seconds_(seconds) {
  std::array<int, 2> ends = {};
  std::fflush(nullptr);
  id_ = pipe(ends.data()) == 0 ? fork() : -1;
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  close(ends[id_ == 0 ? 0 : 1]);
  if (id_ == 0) serve(ends[1], work);
  pipe_ = ends[0];
}

Child::~Child() {
  // There is no waiting for it: a process that is stuck inside a driver may never die.
  if (id_ != 0) kill(id_, SIGKILL);
  close(pipe_);
}

std::string Child::receive() {
  while (received_.find('\0') == std::string::npos) {
    pollfd readable = {.fd = pipe_, .events = POLLIN};
    const int ready = poll(&readable, 1, static_cast<int>(std::min(seconds_ * 1e3, 2e9)));
    if (ready == 0) throw Lost(fmt::format("no answer within {} s", seconds_));
    if (ready < 0) continue;
    std::array<char, 4096> piece = {};
    const ssize_t bytes = read(pipe_, piece.data(), piece.size());
    if (bytes <= 0) explain_end();
    received_.append(piece.data(), bytes);
  }
  const std::string message = received_.substr(0, received_.find('\0'));
  received_.erase(0, message.size() + 1);
  if (message.starts_with(error_mark)) throw std::runtime_error(message.substr(1));
  return message.substr(1);
}

void Child::explain_end() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  throw Lost(WIFSIGNALED(status)
                 ? fmt::format("the process crashed ({})", strsignal(WTERMSIG(status)))
                 : fmt::format("the driver ended the process with status {}", WEXITSTATUS(status)));
}

}  // namespace grism::doctor
