#include "transfer/threads.hpp"

#ifndef _WIN32
#include <unistd.h>
#endif

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "support/arithmetic.hpp"

namespace grism::transfer {
namespace {

/// These fill the bus, and leave cores to the driver and to whoever uses the bytes.
constexpr unsigned most_threads = 12;
/// Waking a thread takes about as long as copying this much.
constexpr std::size_t least_part = 256 << 10;

#ifdef _WIN32
int process_id() {
  return 0;
}
void without_signals(const std::function<void()>& work) {
  work();
}
#else
int process_id() {
  return getpid();
}
/// Threads that `work` starts take no signals, so those still interrupt the waits of the program.
void without_signals(const std::function<void()>& work) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> masked(&before, restore);
  work();
}
#endif

struct Job {
  void work() {
    try {
      for (std::size_t index = next++; index < count; index = next++) task(index);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
      next = count;
    }
  }

  const std::function<void(std::size_t)>& task;
  const std::size_t count;
  std::atomic<std::size_t> next = 0, helpers = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure = {};
};

class Pool {
 public:
  /// It is never destroyed, since its threads may outlive `main`. A forked child has none of them,
  /// so it makes its own.
  static Pool& get() {
    static std::atomic<Pool*> current = nullptr;
    Pool* known = current;
    if (known != nullptr && known->process_ == process_id()) return *known;
    auto fresh = std::make_unique<Pool>();
    if (!current.compare_exchange_strong(known, fresh.get())) return *known;
    without_signals([&] { fresh->start(); });
    return *fresh.release();
  }

  void run(Job& job) {
    std::unique_lock lock(mutex_);
    jobs_.push_back(&job);
    ++posted_;
    lock.unlock();
    for (std::size_t woken = 1; woken < std::min<std::size_t>(job.count, most_threads); ++woken) {
      job_posted_.notify_one();
    }
    job.work();
    lock.lock();
    std::erase(jobs_, &job);
    wait(lock, helper_left_, [&] { return job.helpers == 0; });
  }

 private:
  void start() {
    try {
      const unsigned threads = std::min(std::thread::hardware_concurrency(), most_threads);
      for (unsigned count = 1; count < threads; ++count) std::thread(&Pool::help, this).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do.
    }
  }

  void help() {
    std::unique_lock lock(mutex_);
    for (;;) {
      if (jobs_.empty()) {
        wait(lock, job_posted_, [this, seen = posted_.load()] { return posted_ != seen; });
        continue;
      }
      Job* const job = jobs_.front();
      ++job->helpers;
      lock.unlock();
      job->work();
      lock.lock();
      std::erase(jobs_, job);
      if (--job->helpers == 0) helper_left_.notify_all();
    }
  }

  /// The pieces of a transfer follow each other faster than a thread wakes, so this looks for a
  /// moment before it sleeps.
  template <class Ready>
  static void wait(std::unique_lock<std::mutex>& lock, std::condition_variable& change,
                   Ready ready) {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    lock.unlock();
    while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
    lock.lock();
    change.wait(lock, ready);
  }

  const int process_ = process_id();
  std::mutex mutex_;
  std::condition_variable job_posted_, helper_left_;
  std::vector<Job*> jobs_;
  std::atomic<std::uint64_t> posted_ = 0;
};

}  // namespace

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task) {
  Job job{task, count};
  count > 1 ? Pool::get().run(job) : job.work();
  if (job.failure) std::rethrow_exception(job.failure);
}

void in_parts(std::size_t bytes, const std::function<void(std::size_t, std::size_t)>& task) {
  // With several parts for each thread, one that starts late holds nobody up.
  const std::size_t part = std::max(least_part, round_up(bytes / most_threads / 4, least_part));
  in_parallel(ceil_div(bytes, part),
              [&](std::size_t index) { task(index * part, std::min(part, bytes - index * part)); });
}

void copy(std::span<const std::byte> from, std::span<std::byte> to) {
  in_parts(from.size(), [&](std::size_t offset, std::size_t count) {
    std::memcpy(&to[offset], &from[offset], count);
  });
}

Background::~Background() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Background::start(std::function<void()> task) {
  wait();
  append(std::move(task));
}

void Background::append(std::function<void()> task) {
  if (!thread_.joinable())
    without_signals([&] { thread_ = std::thread(&Background::serve, this); });
  {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
  }
  changed_.notify_all();
}

void Background::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return tasks_.empty(); });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

bool Background::busy() const {
  const std::scoped_lock lock(mutex_);
  return !tasks_.empty();
}

void Background::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return !tasks_.empty() || closing_; });
    if (tasks_.empty()) return;
    const std::function<void()>& task = tasks_.front();
    lock.unlock();
    try {
      task();
    } catch (...) {
      if (!failure_) failure_ = std::current_exception();
    }
    lock.lock();
    tasks_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace grism::transfer
