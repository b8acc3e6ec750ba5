#include "image/correlator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "opencl/memory.hpp"

namespace grism::image {
namespace {

/// Halfway between pure phase, which noise upsets in smooth pictures, and plain correlation, which
/// uneven light upsets.
constexpr double fine_whitening = 0.5;

Problem transform_of(const Extent& extent) {
  Problem problem = Problem::real({extent.begin(), extent.end()});
  std::erase_if(problem.axes, [&](std::size_t axis) { return extent[axis] == 1; });
  return problem;
}

Stage with_shift(const Stage& stage) {
  return stage.scalar("float", "shift0").scalar("float", "shift1").scalar("float", "shift2");
}

/// Fades out the borders of the overlap. The two images' windows lie `shift` apart, so at the true
/// shift they cover the same content and pull the result nowhere.
Stage window(const Extent& extent) {
  std::string code = "value -= mean;\n";
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (extent[axis] == 1) continue;
    code += fmt::format("value *= taper(index[{0}], shift{0}, {1});\n", axis, extent[axis]);
  }
  return with_shift({"window", code, {}, R"(
    float taper(int place, float shift, int size) {
      const float length = fmax(size - fabs(shift), 1.0f), x = place + 0.5f - fmax(shift, 0.0f);
      return smoothstep(0.0f, fmax(0.15f * length, fmin(4.0f, 0.5f * length)), fmin(x, length - x));
    })"})
      .scalar("float", "mean");
}

/// The finest detail is mostly noise and aliasing, so it is weighted as by a blur of 1.2 pixels.
Stage cross_power(const Extent& extent) {
  std::string code = "float f, squares = 0, turns = 0;\n";
  for (std::size_t axis = 0; axis < 3; ++axis) {
    code += fmt::format(
        "f = (int)(2 * index[{0}] > {1} ? index[{0}] - {1} : index[{0}]) * (1.0f / {1});\n"
        "squares += f * f; turns += f * shift{0};\n",
        axis, extent[axis]);
  }
  code += "return weigh(value, other[offset], squares, turns, whitening);";
  return with_shift({"cross power", code, {}, R"(
    float2 times(float2 a, float2 b) { return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
    float2 weigh(float2 b, float2 a, float squares, float turns, float whitening) {
      const float2 cross = times(b, (float2)(a.x, -a.y));
      const float weight = exp(-28.4f * squares - whitening * log(hypot(cross.x, cross.y) + 1e-20f));
      return squares == 0 ? (float2)(0) : weight * times(cross, (float2)(cospi(2 * turns), sinpi(2 * turns)));
    })"})
      .buffer("float2", "other")
      .scalar("float", "whitening");
}

std::vector<Argument> shift_and(const Shift& shift, double sign, std::vector<Argument> arguments) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    arguments.emplace_back(fmt::format("shift{}", axis), sign * shift[axis]);
  }
  return arguments;
}

}  // namespace

Correlator::Correlator(const Device& device, const Grey& a, const Grey& b)
    : device_(device),
      extent_(a.extent),
      forward_(device, transform_of(extent_).on_load(window(extent_))),
      inverse_(device, transform_of(extent_).inverse().on_load(cross_power(extent_))),
      a_(device, a.values),
      b_(device, b.values),
      a_spectrum_(device, forward_.output_bytes()),
      b_spectrum_(device, forward_.output_bytes()),
      surface_(device, a_.size()) {}

std::size_t Correlator::bytes_for(const Extent& extent) {
  return 7 * sizeof(float) * extent[0] * extent[1] * (extent[2] + 2);
}

void Correlator::correlate(const Shift& shift, const Means& means, double whitening) const {
  opencl::keep_order(device_);
  forward_.enqueue(device_.queue(), a_, a_spectrum_, {shift_and(shift, -1, {{"mean", means[0]}})});
  opencl::keep_order(device_);
  forward_.enqueue(device_.queue(), b_, b_spectrum_, {shift_and(shift, 1, {{"mean", means[1]}})});
  opencl::keep_order(device_);
  inverse_.enqueue(
      device_.queue(), b_spectrum_, surface_,
      {shift_and(shift, 1, {{"other", cl_mem{a_spectrum_}}, {"whitening", whitening}})});
}

Extent Correlator::peak(double whitening) const {
  correlate({}, {}, whitening);
  const std::vector<float> surface = surface_.read<float>();
  const std::size_t at = std::ranges::max_element(surface) - surface.begin();
  return {at / extent_[2] / extent_[1], at / extent_[2] % extent_[1], at % extent_[2]};
}

float Correlator::surface_at(const Extent& place) const {
  float value = 0;
  surface_.read(std::as_writable_bytes(std::span(&value, 1)),
                offset_in(extent_, place) * sizeof value);
  return value;
}

// Each step moves to the top of a parabola. The peak need not be one: the steps end where it is
// symmetric about the origin.
Shift Correlator::refine(Shift start, const Means& means) const {
  Shift shift = start;
  for (int round = 0; round < 20; ++round) {
    correlate(shift, means, fine_whitening);
    const double middle = surface_at({});
    double moved = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (extent_[axis] < 3) continue;
      Extent next = {}, previous = {};
      next[axis] = 1;
      previous[axis] = extent_[axis] - 1;
      const double after = surface_at(next), before = surface_at(previous);
      const double curvature = 2 * middle - after - before;
      // Along stripes there is no peak to climb.
      if (curvature <= 1e-5 * std::abs(middle)) continue;
      const double step = std::clamp((after - before) / (2 * curvature), -1.0, 1.0);
      shift[axis] += step;
      moved = std::max(moved, std::abs(step));
    }
    if (moved < 2e-4) break;
  }
  return shift;
}

}  // namespace grism::image
