#include "timing/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <random>

#include "runtime/runtime.hpp"
#include "support/arithmetic.hpp"

namespace grism::timing {
namespace {

Action yardstick(const Device& device, const char* source, std::size_t count,
                 std::vector<runtime::Value> arguments) {
  const runtime::Runtime& runtime = *device.state().runtime;
  const std::shared_ptr kernel = runtime.compile(device, source, "yardstick", 0);
  const std::shared_ptr launcher = runtime.launcher(device, 0);
  const std::size_t items = std::min({count, kernel->max_group_size(), std::size_t{256}});
  const runtime::Launch launch = {kernel.get(), ceil_div(count, items), items, std::move(arguments),
                                  true};
  return [device, kernel, launcher, launch, queue = runtime.ordered_queue(device)] {
    launcher->enqueue(queue, {&launch, 1}, {});
  };
}

}  // namespace

double elapsed_ms(const Action& action) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  action();
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

double median(std::vector<double> values) {
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return values.empty() ? NAN : std::exp(sum / values.size());
}

double launch_ms(const Action& launch, const Action& finish, int launches, const Action& prepare) {
  std::vector<double> rounds(5);
  for (double& round : rounds) {
    if (prepare) prepare();
    finish();
    round = elapsed_ms([&] {
      for (int i = 0; i < launches; ++i) launch();
      finish();
    });
  }
  return median(rounds) / launches;
}

std::vector<float> noise(std::size_t count) {
  std::minstd_rand random(12345);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random() * 0x1p-30 - 1);
  return values;
}

void fill_with_noise(const Buffer& buffer) {
  const std::vector<float> block = noise(1 << 22);
  const auto bytes = std::as_bytes(std::span(block));
  for (std::size_t done = 0; done < buffer.size(); done += bytes.size()) {
    buffer.write(bytes.first(std::min(bytes.size(), buffer.size() - done)), done);
  }
}

Action copy_kernel(const Device& device, const Buffer& from, const Buffer& to, std::size_t bytes) {
  const auto value_of = [&](const Data& data) {
    return runtime::Value::of(runtime::memory_for(device, data.buffer, data.pointer, "copy"));
  };
  const std::uint64_t count = ceil_div(bytes, 16);
  return yardstick(device, R"(
    kernel void yardstick(global const uint4* from, global uint4* to, ulong count) {
      const size_t i = get_global_id(0);
      if (i < count) to[i] = from[i];
    })",
                   count, {value_of(from), value_of(to), runtime::Value::of(count)});
}

Action empty_kernel(const Device& device) {
  return yardstick(device, "kernel void yardstick() {}", 1, {});
}

}  // namespace grism::timing
