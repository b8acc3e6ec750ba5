#include "answer.hpp"

#include <fftw3.h>

#include <atomic>
#include <cmath>
#include <mutex>
#include <random>
#include <set>
#include <thread>

namespace grism::bench {
namespace {

Case out_of_place(Case transform) {
  transform.in_place = false;
  return transform;
}

std::vector<double> fftw_transform(const Case& transform, std::vector<double> input) {
  static std::mutex planner;
  const std::vector<int> lengths(transform.shape.begin(), transform.shape.end());
  const int axes = lengths.size();
  std::vector<double> output(transform.output().numbers());
  auto* from = reinterpret_cast<fftw_complex*>(input.data());
  auto* to = reinterpret_cast<fftw_complex*>(output.data());
  const int sign = transform.inverse ? FFTW_BACKWARD : FFTW_FORWARD;
  std::unique_lock lock(planner);
  fftw_plan plan = !transform.real
                       ? fftw_plan_dft(axes, lengths.data(), from, to, sign, FFTW_ESTIMATE)
                   : transform.inverse
                       ? fftw_plan_dft_c2r(axes, lengths.data(), from, output.data(), FFTW_ESTIMATE)
                       : fftw_plan_dft_r2c(axes, lengths.data(), input.data(), to, FFTW_ESTIMATE);
  lock.unlock();
  fftw_execute(plan);
  lock.lock();
  fftw_destroy_plan(plan);
  return output;
}

Answer solve(const Case& transform) {
  std::mt19937_64 random(1);
  std::vector<double> input(transform.signal().numbers());
  for (double& value : input) value = static_cast<std::int64_t>(random()) * 0x1p-63;
  if (transform.real && transform.inverse) {
    // Libraries differ on input that is not the spectrum of a real signal.
    Case forward = transform;
    forward.inverse = false;
    input = fftw_transform(forward, std::move(input));
  }
  if (transform.precision == Precision::f32) {
    for (double& value : input) value = static_cast<float>(value);
  }
  return {input, fftw_transform(transform, input)};
}

struct Member {
  std::size_t index;
  double factor;  ///< Exact in any precision, so one answer serves every member.
};

std::vector<Member> checked_members(const Case& transform) {
  std::set<std::size_t> indices;
  for (const std::size_t index : {std::size_t{0}, transform.batch / 2, transform.batch - 1}) {
    indices.insert(index);
    // VkFFT inverts real rows in pairs, so the partner has to be a true spectrum too.
    if (transform.real && transform.inverse)
      indices.insert(std::min(index ^ 1, transform.batch - 1));
  }
  constexpr double factors[] = {1, -0.5, 2, -1, 0.5, -2};
  std::vector<Member> members;
  members.reserve(indices.size());
  for (const std::size_t index : indices) members.push_back({index, factors[members.size()]});
  return members;
}

template <class Real>
void plant_as(const std::vector<double>& input, const Case& transform, Memory& memory) {
  const Case::Side side = transform.input();
  std::vector<Real> stored(side.numbers());
  const auto bytes = std::as_bytes(std::span(stored));
  for (const Member member : checked_members(transform)) {
    for (std::size_t row = 0; row < side.rows; ++row) {
      for (std::size_t i = 0; i < side.row_length; ++i) {
        stored[row * side.row_pitch + i] = member.factor * input[row * side.row_length + i];
      }
    }
    memory.write(Memory::source_of(transform), member.index * bytes.size(), bytes);
  }
}

template <class Real>
double error_as(const std::vector<double>& output, const Case& transform, Memory& memory) {
  const Case::Side side = transform.output();
  std::vector<Real> stored(side.numbers());
  const auto bytes = std::as_writable_bytes(std::span(stored));
  double worst = 0;
  for (const Member member : checked_members(transform)) {
    memory.read(Memory::output, member.index * bytes.size(), bytes);
    double wrong = 0, whole = 0;
    for (std::size_t row = 0; row < side.rows; ++row) {
      for (std::size_t i = 0; i < side.row_length; ++i) {
        const double expected = member.factor * output[row * side.row_length + i];
        const double difference = stored[row * side.row_pitch + i] - expected;
        wrong += difference * difference;
        whole += expected * expected;
      }
    }
    if (std::isnan(wrong)) return INFINITY;
    worst = std::max(worst, std::sqrt(wrong / whole));
  }
  return worst;
}

}  // namespace

void Answer::plant(const Case& transform, Memory& memory) const {
  const bool single = transform.precision == Precision::f32;
  (single ? plant_as<float> : plant_as<double>)(input, transform, memory);
}

double Answer::error(const Case& transform, Memory& memory) const {
  const bool single = transform.precision == Precision::f32;
  return (single ? error_as<float> : error_as<double>)(output, transform, memory);
}

Answers::Answers(const std::vector<Case>& cases) {
  std::vector<std::pair<Case, Answer*>> jobs;
  for (const Case& transform : cases) {
    const auto [entry, is_new] = answers_.try_emplace(out_of_place(transform).name());
    if (is_new) jobs.emplace_back(out_of_place(transform), &entry->second);
  }
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> workers(std::max(1U, std::thread::hardware_concurrency()));
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (std::size_t i = next++; i < jobs.size(); i = next++) {
        *jobs[i].second = solve(jobs[i].first);
      }
    });
  }
}

const Answer& Answers::of(const Case& transform) const {
  return answers_.at(out_of_place(transform).name());
}

}  // namespace grism::bench
