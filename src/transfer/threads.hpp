#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>

/// One core moves memory several times more slowly than the bus does, so several share the work.
namespace grism::transfer {

/// Calls `task` with each index below `count`, on the caller's thread and on others that the
/// process keeps for this. Once a task throws, no more are started, and the error is thrown here.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& task);

/// As `in_parallel`, for the parts of a run of bytes. A short run is one part.
void in_parts(std::size_t bytes,
              const std::function<void(std::size_t offset, std::size_t count)>& task);

/// Copies `from` to the start of `to`.
void copy(std::span<const std::byte> from, std::span<std::byte> to);

/// Does one task at a time on a thread of its own, while its owner goes on.
class Background {
 public:
  Background() = default;
  Background(const Background&) = delete;
  /// Lets the tasks finish.
  ~Background();

  /// Waits for the earlier tasks, and then starts this one.
  void start(std::function<void()> task);
  /// Has this task follow the earlier ones, and does not wait.
  void append(std::function<void()> task);
  /// Throws the first error of the tasks, once.
  void wait();
  bool busy() const;

 private:
  void serve();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  /// The first is under way.
  std::deque<std::function<void()>> tasks_;
  std::exception_ptr failure_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace grism::transfer
