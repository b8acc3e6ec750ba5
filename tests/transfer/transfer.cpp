#include "transfer/transfer.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <latch>
#include <random>
#include <thread>

#include "opencl/memory.hpp"
#include "runtime/runtime.hpp"
#include "transfer/batches.hpp"
#include "transfer/threads.hpp"

namespace grism::transfer {
namespace {

using Bytes = std::vector<std::byte>;

Bytes noise(std::size_t count, unsigned seed = 1) {
  std::mt19937_64 random(seed);
  std::vector<std::uint64_t> words(count / 8 + 1);
  for (std::uint64_t& word : words) word = random();
  Bytes bytes(count);
  std::memcpy(bytes.data(), words.data(), count);
  return bytes;
}

bool same(std::span<const std::byte> one, std::span<const std::byte> other) {
  return one.size() == other.size() && std::memcmp(one.data(), other.data(), one.size()) == 0;
}

TEST(Threads, RunEveryTaskOnceForSeveralCallersAndInsideATask) {
  std::vector<std::atomic<int>> calls(4 * 20 * 30);
  {
    std::vector<std::jthread> callers(4);
    for (std::size_t caller = 0; caller < 4; ++caller) {
      callers[caller] = std::jthread([&, caller] {
        in_parallel(20, [&](std::size_t outer) {
          in_parallel(30, [&](std::size_t inner) { ++calls[(caller * 20 + outer) * 30 + inner]; });
        });
      });
    }
  }
  EXPECT_TRUE(std::ranges::all_of(calls, [](const auto& count) { return count == 1; }));
}

TEST(Threads, PassAnErrorOnAndServeAForkedChild) {
  EXPECT_THROW(in_parallel(100, [](std::size_t index) { std::vector<int>(50).at(index) = 1; }),
               std::out_of_range);
  const Bytes from = noise(3'000'001);
  Bytes to(from.size());
  const pid_t child = fork();
  copy(from, to);
  if (child == 0) _exit(same(from, to) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(same(from, to));
}

TEST(Threads, WorkInTheBackgroundInOrderAndReportAFailureOnce) {
  std::vector<int> done;
  {
    Background background;
    for (int task = 0; task < 3; ++task) background.start([&, task] { done.push_back(task); });
    background.start([] { throw std::range_error("failed"); });
    EXPECT_THROW(background.wait(), std::range_error);
    background.start([&] { done.push_back(3); });
  }
  EXPECT_EQ(done, (std::vector{0, 1, 2, 3}));
}

TEST(Threads, AppendToTheBackgroundWithoutWaitingAndReportTheFirstFailure) {
  std::vector<int> done;
  std::latch ready(1);
  Background background;
  background.append([&] { ready.wait(); });
  background.append([] { throw std::range_error("first"); });
  background.append([] { throw std::length_error("second"); });
  for (int task = 0; task < 3; ++task) background.append([&, task] { done.push_back(task); });
  ready.count_down();
  EXPECT_THROW(background.wait(), std::range_error);
  EXPECT_EQ(done, (std::vector{0, 1, 2}));
}

/// Any device can take either way: that of a CPU, or through pinned memory.
class Transfer : public testing::TestWithParam<DeviceInfo::Type> {
 protected:
  Transfer() { device.state().info.type = GetParam(); }

  void duplicate(cl_mem from, cl_mem to, std::size_t bytes) const {
    ASSERT_EQ(clEnqueueCopyBuffer(device.queue(), from, to, 0, 0, bytes, 0, nullptr, nullptr), 0);
  }

  /// Streams `input` through the device in items of 1000 bytes, and appends them to `output`.
  Batches copying(const Bytes& input, Bytes& output) const {
    return {.input_bytes = 1000,
            .output_bytes = 1000,
            .most_items = 7,
            .read =
                [&input, done = std::size_t{0}](std::span<std::byte> room) mutable {
                  const std::size_t count = std::min(room.size(), input.size() - done);
                  std::memcpy(room.data(), input.data() + std::exchange(done, done + count), count);
                  return count / 1000;
                },
            .enqueue = [this](cl_mem from, cl_mem to,
                              std::size_t items) { duplicate(from, to, items * 1000); },
            .write =
                [&output](std::span<const std::byte> results, std::size_t) {
                  output.insert(output.end(), results.begin(), results.end());
                }};
  }

  const Device device = Device::best();
};

INSTANTIATE_TEST_SUITE_P(, Transfer, testing::Values(DeviceInfo::Type::cpu, DeviceInfo::Type::gpu));

TEST_P(Transfer, TouchesExactlyTheBytesAskedFor) {
  Bytes expected = noise(19 << 20);
  const Buffer buffer(device, expected);
  for (const std::size_t count : {1, 2 << 20, 4 << 20, (12 << 20) + 1, (17 << 20) + 13}) {
    const Bytes part = noise(count, count);
    buffer.write(part, 777);
    std::memcpy(&expected[777], part.data(), count);
    Bytes seen(expected.size());
    device.state().runtime->read(device, buffer, 0, seen);
    EXPECT_TRUE(same(seen, expected)) << count;
    buffer.read(std::span(seen).first(count), 5);
    EXPECT_TRUE(same(std::span(seen).first(count), std::span(expected).subspan(5, count))) << count;
    EXPECT_TRUE(same(std::span(seen).subspan(count), std::span(expected).subspan(count))) << count;
  }
}

TEST_P(Transfer, GoesOnAfterAFailedFillOrDrain) {
  const Bytes bytes = noise(9 << 20);
  const Buffer buffer(device, bytes.size());
  const auto fail_at_end = [&](std::size_t offset, auto piece) {
    if (offset + piece.size() == bytes.size()) throw std::range_error("the file ended");
  };
  EXPECT_THROW(upload(device, buffer, 0, bytes.size(), fail_at_end), std::range_error);
  EXPECT_THROW(download(device, buffer, 0, bytes.size(), fail_at_end), std::range_error);
  buffer.write(bytes);
  EXPECT_TRUE(same(buffer.read<std::byte>(), bytes));
}

TEST_P(Transfer, RunsOnTheArraysOfSeveralThreadsAtAnyAlignment) {
  std::vector<std::jthread> threads;
  for (const std::size_t skipped : {0, 0, 4}) {
    threads.emplace_back([&, skipped, seed = threads.size()] {
      for (const std::size_t count : {100, 5 << 20, 5 << 20}) {
        const Bytes input = noise(skipped + count, seed + count);
        Bytes output(count);
        run_on_host(device, std::span(input).subspan(skipped), output,
                    [&](cl_mem from, cl_mem to) { duplicate(from, to, count); });
        EXPECT_TRUE(same(std::span(input).subspan(skipped), output));
      }
    });
  }
}

TEST_P(Transfer, KnowsPinnedMemoryWhileItLives) {
  std::optional<opencl::Pinned> pinned(std::in_place, device, 1000);
  const std::span<std::byte> bytes = pinned->bytes();
  EXPECT_TRUE(opencl::is_pinned(bytes) && opencl::is_pinned(bytes.subspan(1, 5)));
  EXPECT_FALSE(opencl::is_pinned(Bytes(1000)));
  pinned.reset();
  EXPECT_FALSE(opencl::is_pinned(bytes));
}

TEST_P(Transfer, StreamsBatchesInOrder) {
  const Bytes input = noise(100'000);
  for (const std::size_t depth : {1, 2, 3}) {
    Bytes output;
    Batches batches = copying(input, output);
    batches.depth = depth;
    stream(device, batches);
    EXPECT_TRUE(same(input, output)) << depth;
  }
}

TEST_P(Transfer, WritesWhatWasReadBeforeAFailureAndStopsAtAFailedWrite) {
  const Bytes input = noise(100'000);
  Bytes output;
  Batches batches = copying(input, output);
  int reads = 0;
  batches.read = [&, read = batches.read](std::span<std::byte> room) {
    return ++reads == 6 ? throw std::range_error("damaged") : read(room);
  };
  EXPECT_THROW(stream(device, batches), std::range_error);
  EXPECT_TRUE(same(std::span(input).first(35'000), output));

  batches.write = [](auto, auto) { throw std::length_error("the disk is full"); };
  EXPECT_THROW(stream(device, batches), std::length_error);
  EXPECT_LE(reads, 6 + 3);
}

}  // namespace
}  // namespace grism::transfer
