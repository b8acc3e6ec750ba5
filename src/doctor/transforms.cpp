#include <algorithm>
#include <complex>
#include <numbers>

#include "doctor/check.hpp"
#include "fft/planning.hpp"
#include "plan/transform.hpp"
#include "support/fail.hpp"

namespace grism::doctor {
namespace {

using Complex = std::complex<double>;
using Values = std::vector<Complex>;
using Method = plan::Scheme::Method;

constexpr std::size_t batch = 3;

Complex root(std::size_t k, std::size_t n) {
  return std::polar(1.0, -2 * std::numbers::pi * (static_cast<double>(k % n) / n));
}

/// A signal and its DFT. Impulses fill every bin and tones every sample, with equal energy.
struct Pair {
  Values time, frequency;

  Pair(std::size_t n, std::size_t seed, bool real) : time(n), frequency(n) {
    const double root_n = std::sqrt(static_cast<double>(n));
    for (std::size_t part = 1; part <= 3; ++part) {
      const std::size_t place = (7919 * part + 104729 * seed) % n;
      const Complex weight = std::polar(1.0, static_cast<double>(part + 3 * seed));
      time[place] += weight * root_n;
      frequency[place] += weight * static_cast<double>(n);
      for (std::size_t i = 0; i < n; ++i) {
        frequency[i] += weight * root_n * root(i * place, n);
        time[i] += weight * std::conj(root(i * place, n));
      }
    }
    if (!real) return;
    Values half(n / 2 + 1);
    for (std::size_t k = 0; k < half.size(); ++k) {
      half[k] = (frequency[k] + std::conj(frequency[(n - k) % n])) / 2.0;
    }
    frequency = half;
  }
};

template <class Real>
Buffer upload(const Device& device, const Values& values, bool real = false) {
  std::vector<Real> parts;
  for (const Complex value : values) {
    parts.push_back(value.real());
    if (!real) parts.push_back(value.imag());
  }
  return {device, parts};
}

/// Runs the plan into a buffer of NaN, and gives the relative error.
template <class Real>
std::string verify(const Device& device, const Plan& plan, const Buffer& input,
                   const Values& expected) {
  const Buffer output = upload<Real>(device, Values(expected.size(), {NAN, NAN}));
  plan.enqueue(device.queue(), input, output);
  const auto actual = output.read<std::complex<Real>>();
  double wrong = 0, whole = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    wrong += std::norm(Complex(actual[i]) - expected[i]);
    whole += std::norm(expected[i]);
  }
  const double error = std::sqrt(wrong / whole),
               allowed = 20 * std::numeric_limits<Real>::epsilon();
  require(error <= allowed, "the error is {:.1e}, above {:.1e}, in\n{}", error, allowed,
          plan.describe());
  return fmt::format("error {:.1e}", error);
}

template <class Real>
std::string transform(const Device& device, std::size_t n, bool real = false) {
  Values input, expected;
  for (std::size_t member = 0; member < batch; ++member) {
    const Pair pair(n, member, real);
    input.insert(input.end(), pair.time.begin(), pair.time.end());
    expected.insert(expected.end(), pair.frequency.begin(), pair.frequency.end());
  }
  const Problem problem = (real ? Problem::real({n}) : Problem::complex({n}))
                              .batch(batch)
                              .with(sizeof(Real) == 4 ? Precision::f32 : Precision::f64);
  return fmt::format(
      "{} points, {}", n,
      verify<Real>(device, Plan(device, problem), upload<Real>(device, input, real), expected));
}

/// The planner chooses by cost, so which length takes which method depends on the device.
template <class Wanted>
std::string first_planned_as(const Device& device, const Shape& lengths, Wanted wanted) {
  plan::Chooser chooser(limits_of(device));
  for (const std::size_t n : lengths) {
    const plan::Transform candidate(Problem::complex({n}).batch(batch));
    if (wanted(candidate.recipe(chooser).schedule.passes)) return transform<float>(device, n);
  }
  throw Check::Skip{"the planner chose another method for every length tried"};
}

template <Method method>
std::string prime(const Device& device) {
  return first_planned_as(device, {257, 193, 433, 769, 1009, 167, 263, 359, 719, 1019, 2039},
                          [](const auto& passes) { return passes[0].scheme.method == method; });
}

std::string several_passes(const Device& device) {
  return first_planned_as(device, {1 << 12, 1 << 14, 1 << 16, 1 << 18, 1 << 20},
                          [](const auto& passes) { return passes.size() > 1; });
}

std::string in_double(const Device& device) {
  if (!device.info().fp64) throw Check::Skip{"not offered"};
  return transform<double>(device, 240);
}

std::string convolution(const Device& device) {
  constexpr std::size_t rows = 16, columns = 64, taps = 3;
  const Values image = Pair(rows * columns, 0, false).time, kernel = Pair(taps, 1, false).time;
  Values expected(image.size());
  for (std::size_t i = 0; i < image.size(); ++i) {
    for (std::size_t tap = 0; tap < taps; ++tap) {
      expected[(i + tap * columns) % image.size()] += image[i] * kernel[tap];
    }
  }
  const ConvolutionProblem problem = {.shape = {rows, columns},
                                      .kernel_shape = {taps, 1},
                                      .mode = ConvolutionProblem::Mode::circular,
                                      .real = false};
  return verify<float>(device, plan_convolution(device, problem, upload<float>(device, kernel)),
                       upload<float>(device, image), expected);
}

}  // namespace

std::vector<Check> transform_checks() {
  const std::string remedy =
      "If a check above failed, mend that first. If not, either Grism or the driver's compiler is "
      "at fault: update the driver, and send this report to Grism's maintainers.";
  return {
      {"FFT, power of 2", [](const Device& on) { return transform<float>(on, 1024); }, remedy},
      {"FFT, mixed radix", [](const Device& on) { return transform<float>(on, 210); }, remedy},
      {"FFT, Rader", prime<Method::rader>, remedy},
      {"FFT, Bluestein", prime<Method::bluestein>, remedy},
      {"FFT, in passes", several_passes, remedy},
      {"FFT, real", [](const Device& on) { return transform<float>(on, 256, true); }, remedy},
      {"FFT, double", in_double, remedy},
      {"2-D convolution", convolution, remedy},
  };
}

}  // namespace grism::doctor
