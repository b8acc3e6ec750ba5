#include "live/session.hpp"

#include <algorithm>

namespace grism::live {

using namespace std::chrono_literals;

Session::Session(const Device& device, Feed& feed, const Setup& setup, const CapturePlan& plan,
                 const Captures::Report& report, const io::Warn& warn)
    : warn_(warn),
      hurries_(feed.hurries()),
      news_{.settings = setup.analyser},
      monitor_(
          device, feed, setup, plan,
          [this, report](const Catch& caught) {
            report(caught);
            const std::lock_guard lock(mutex_);
            news_.catches.push_back(caught);
            if (news_.catches.size() > 1000) news_.catches.pop_front();
          },
          warn),
      thread_([this](const std::stop_token& stop) {
        try {
          run(stop);
        } catch (const std::exception&) {
          monitor_.stop_recording();
          const std::lock_guard lock(mutex_);
          failure_ = std::current_exception();
        }
      }) {}

void Session::run(const std::stop_token& stop) {
  auto due = std::chrono::steady_clock::now();
  std::uint64_t shown_spectra = 0;
  bool stale = false;
  while (!stop.stop_requested()) {
    stale = obey() || stale;
    monitor_.step();
    const auto now = std::chrono::steady_clock::now();
    if (now < due) continue;
    const std::uint64_t spectra = monitor_.counts().spectra;
    publish(std::exchange(stale, false) | (std::exchange(shown_spectra, spectra) != spectra));
    // Reading the totals costs time that the samples need more.
    const std::chrono::nanoseconds cost = std::chrono::steady_clock::now() - now;
    const bool busy = hurries_ || monitor_.behind();
    due = now +
          std::clamp<std::chrono::nanoseconds>((busy ? 8 : 3) * cost, busy ? 120ms : 25ms, 500ms);
  }
  monitor_.finish();
  obey();
  monitor_.stop_recording();
  publish(true);
  monitor_.wait_for_scope();
}

bool Session::obey() {
  std::unique_lock lock(mutex_);
  const std::vector<Command> commands = std::exchange(commands_, {});
  lock.unlock();
  for (const Command& command : commands) {
    try {
      command(monitor_);
    } catch (const Error& error) {
      warn_(error.what());
    }
  }
  return !commands.empty();
}

void Session::publish(bool with_traces) {
  monitor_.collect();
  News news{.open_events = monitor_.open_events(),
            .counts = monitor_.counts(),
            .settings = monitor_.settings(),
            .learned_mask = monitor_.learned_mask(),
            .recorded_seconds = monitor_.recorded_seconds(),
            .changing = monitor_.changing(),
            .behind = monitor_.behind(),
            .overloaded = monitor_.overloaded()};
  monitor_.in_scope([this, with_traces, news = std::move(news)](Scope& scope) mutable {
    if (with_traces) news.traces = scope.traces();
    const std::lock_guard lock(mutex_);
    // What has not been taken yet is kept.
    if (!with_traces) news.traces = std::move(news_.traces);
    news.catches.swap(news_.catches);
    news.rows.swap(news_.rows);
    for (WaterfallRow& row : scope.take_rows()) news.rows.push_back(std::move(row));
    while (news.rows.size() > Scope::most_rows) news.rows.pop_front();
    news_ = std::move(news);
  });
}

void Session::ask(Command command) {
  const std::lock_guard lock(mutex_);
  commands_.push_back(std::move(command));
}

Session::News Session::take() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  News news = news_;
  news_.traces.reset();
  news_.rows.clear();
  news_.catches.clear();
  return news;
}

void Session::finish() {
  thread_.request_stop();
  if (thread_.joinable()) thread_.join();
}

}  // namespace grism::live
