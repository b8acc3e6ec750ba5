#include "plan/transform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "plan/cosines.hpp"
#include "plan/integers.hpp"
#include "plan/stages.hpp"
#include "support/fail.hpp"

namespace grism::plan {
namespace {

using Kind = Problem::Kind;

/// Stores a spectrum that is halved along `computed` as one that is halved along the last axis.
Layer refolded(const Problem& problem, std::size_t computed) {
  const std::size_t halved = problem.axes.back();
  std::string code = fmt::format(
      "if (x{0} <= {1} / 2) NEXT;\nif (x{2} == 0 || 2 * x{2} == {3} || (x{0} > 0 && 2 * x{0} < "
      "{1})) return;\n",
      halved, problem.shape[halved], computed, problem.shape[computed]);
  for (const std::size_t axis : problem.axes) {
    code += fmt::format("x{0} = x{0} > 0 ? {1} - x{0} : 0;\n", axis, problem.shape[axis]);
  }
  return {.name = "fold", .store = code + "value.y = -value.y;\nNEXT;"};
}

void require_axes(const Problem& problem) {
  require(!problem.axes.empty() || problem.kind == Kind::complex,
          "axes is empty, which only a complex problem allows");
  for (const std::size_t axis : problem.axes) {
    require(axis < problem.shape.size(), "axes names axis {}, but shape has only {}", axis,
            problem.shape.size());
    require(std::ranges::count(problem.axes, axis) == 1, "axes names axis {} twice", axis);
    require(problem.kind != Kind::dct1 || problem.shape[axis] > 1,
            "shape has a length of 1, but a DCT of type 1 needs at least 2");
  }
}

}  // namespace

Transform::Transform(Problem problem) : problem_(std::move(problem)) {
  require_shape(problem_.shape, "shape");
  require_axes(problem_);
  const double factor = scale();
  require(std::isfinite(problem_.precision == Precision::f32 ? static_cast<float>(factor) : factor),
          "scale is {}, which is not a finite number of this precision", problem_.scale);
  input_ = endpoint(true);
  output_ = endpoint(false);
  output_.require_distinct_elements();
  Stages stages;
  in_ = stages.view(input_, problem_.input.stages);
  out_ = stages.view(output_, problem_.output.stages);
  stage_labels_ = stages.labels();

  if (factor != 1) out_.layers.push_back(scaled(factor, problem_.precision));
  for (std::size_t axis = 0; axis < problem_.shape.size(); ++axis) {
    if (!transformed(axis) && input_.shape[axis] < output_.shape[axis]) {
      in_.layers.push_back(bounded(axis, input_.shape[axis]));
    }
  }
}

bool Transform::transformed(std::size_t axis) const {
  return std::ranges::count(problem_.axes, axis) > 0;
}

std::size_t Transform::points() const {
  std::size_t count = 1;
  for (const std::size_t axis : problem_.axes) count *= problem_.shape[axis];
  return count;
}

double Transform::scale() const {
  double n = 1;
  for (const std::size_t axis : problem_.axes) {
    n *= static_cast<double>(logical_length(problem_.kind, problem_.shape[axis]));
  }
  if (problem_.scaling == Scaling::none) return problem_.scale;
  return problem_.scale / (problem_.scaling == Scaling::by_n ? n : std::sqrt(n));
}

std::size_t Transform::extent(std::size_t axis, bool input) const {
  const bool halved = problem_.kind == Kind::real && axis == problem_.axes.back() &&
                      input == (problem_.direction == Direction::inverse);
  return halved ? problem_.shape[axis] / 2 + 1 : problem_.shape[axis];
}

bool Transform::is_whole() const {
  for (std::size_t axis = 0; axis < problem_.shape.size(); ++axis) {
    if (input_.shape[axis] < extent(axis, true) || output_.shape[axis] < extent(axis, false)) {
      return false;
    }
  }
  return true;
}

Endpoint Transform::endpoint(bool input) const {
  const char* role = input ? "input" : "output";
  Shape full = problem_.shape, stored = input ? problem_.input_shape : problem_.output_shape;
  for (std::size_t axis = 0; axis < full.size(); ++axis) full[axis] = extent(axis, input);
  if (stored.empty()) stored = full;
  require(
      std::ranges::equal(stored, full, [](auto part, auto all) { return part > 0 && part <= all; }),
      "{}_shape is {}, which is not a part of {}", role, fmt::join(stored, " x "),
      fmt::join(full, " x "));

  const bool real_side =
      problem_.kind == Kind::real && input == (problem_.direction == Direction::forward);
  Layout layout = input ? problem_.input : problem_.output;
  if (real_side && problem_.in_place && layout.strides.empty()) {
    Shape padded = stored;
    padded[problem_.axes.back()] = 2 * (full[problem_.axes.back()] / 2 + 1);
    layout.strides = packed_strides(padded);
  }
  return {role,
          input ? Parameter::Source::input : Parameter::Source::output,
          layout,
          stored,
          real_side || problem_.kind > Kind::real,
          problem_.precision};
}

std::vector<std::size_t> Transform::order() const {
  const bool real = problem_.kind == Kind::real;
  std::vector<std::size_t> axes = axes_by_stride(in_);
  std::erase_if(axes, [&](std::size_t axis) {
    const bool identity = problem_.shape[axis] == 1 && problem_.kind <= Kind::real;
    return !transformed(axis) || identity || (real && axis == problem_.axes.back());
  });
  if (real) {
    const bool forward = problem_.direction == Direction::forward;
    axes.insert(forward ? axes.begin() : axes.end(), problem_.axes.back());
  }
  return axes;
}

/// A batch axis that is the slowest on both sides.
std::optional<std::size_t> Transform::batch_axis() const {
  const auto slowest = [&](const View& view) {
    std::vector<std::size_t> axes = axes_by_stride(view);
    std::erase_if(axes, [&](std::size_t axis) { return output_.shape[axis] == 1; });
    return axes.empty() ? 0 : axes.back();
  };
  const std::size_t axis = slowest(out_);
  if (transformed(axis) || slowest(in_) != axis) return {};
  return axis;
}

/// Then all of the input must be read before any output is written.
bool Transform::tangled() const {
  const std::vector<std::size_t> axes = order();
  const std::size_t line = problem_.kind == Kind::real ? problem_.axes.back()
                           : axes.empty()              ? SIZE_MAX
                                                       : axes[0];
  return problem_.in_place && !lines_coincide(input_, output_, line);
}

Scheduler Transform::scheduler_for(Chooser& chooser) const {
  const std::optional<std::size_t> batch = tangled() ? std::nullopt : batch_axis();
  return {chooser, problem_.precision, batch, output_.shape[batch.value_or(0)]};
}

Flow Transform::flow() const {
  return problem_.direction == Direction::forward ? Flow::forward : Flow::inverse;
}

Schedule Transform::axis_by_axis(Chooser& chooser, const std::vector<std::size_t>& axes,
                                 bool in_scratch, std::optional<std::size_t> paired) const {
  const bool real = problem_.kind == Kind::real, cosines = problem_.kind > Kind::real;
  Scheduler scheduler = scheduler_for(chooser);

  // Padding is not transformed along the axes before its own, nor what is cropped after it.
  Shape shape = output_.shape, between_shape = shape;
  for (const std::size_t axis : axes) {
    shape[axis] = input_.shape[axis];
    if (axis == axes.front()) continue;
    between_shape[axis] =
        axis == axes.back() ? shape[axis] : std::max(shape[axis], output_.shape[axis]);
  }
  View between;
  if (axes.size() > 1) {
    const bool output_serves = !in_scratch && !tangled() && !output_.raw && !output_.storage.half &&
                               output_.storage.real == cosines &&
                               std::ranges::equal(between_shape, output_.shape, std::less_equal());
    between = output_serves ? output_.storage.view()
                            : scheduler.scratch(between_shape, cosines, out_, {});
  }

  const bool detour = tangled() && axes.size() < 2;
  const View end = detour ? scheduler.scratch(output_.shape, output_.storage.real, out_, {}) : out_;
  for (const std::size_t axis : axes) {
    Step step = {shape,
                 axis,
                 flow(),
                 real && axis == problem_.axes.back(),
                 axis == axes.front() ? in_ : between,
                 axis == axes.back() ? end : between};
    step.shape[axis] = problem_.shape[axis];
    if (real ? step.real : axis == axes.front()) step.second_axis = paired;
    shape[axis] = output_.shape[axis];
    if (input_.shape[axis] < extent(axis, true)) {
      step.in.layers.push_back(bounded(axis, input_.shape[axis]));
    }
    if (shape[axis] < extent(axis, false)) step.out.layers.push_back(bounded(axis, shape[axis]));
    scheduler.add(cosines ? as_fft(step, problem_) : step);
  }
  if (axes.empty()) scheduler.add_copy(shape, in_, end);
  if (detour) scheduler.add_copy(shape, end, out_);
  return std::move(scheduler).finish(std::max(input_.span(), output_.span()));
}

/// With the two fastest axes in one kernel, if their plane fits.
std::optional<Schedule> Transform::by_planes(Chooser& chooser) const {
  std::vector<std::size_t> axes = order();
  if (axes.size() < 2 || problem_.kind > Kind::real || tangled()) return {};
  const bool real = problem_.kind == Kind::real;
  const std::size_t first = real ? problem_.axes.back() : axes[0];
  const std::size_t second = axes[first == axes[0] ? 1 : 0];
  const Job job = {.length = problem_.shape[first],
                   .flow = flow(),
                   .precision = problem_.precision,
                   .real = real,
                   .points = product(problem_.shape),
                   .height = problem_.shape[second]};
  if (job.length == 1 || axes_by_stride(in_)[0] != first || axes_by_stride(out_)[0] != first ||
      std::isinf(chooser.cost(job))) {
    return {};
  }
  std::erase(axes, second);
  return axis_by_axis(chooser, axes, false, second);
}

// Half of the spectrum along any one axis holds all of it.
Schedule Transform::halving_first(Chooser& chooser, const std::vector<std::size_t>& axes) const {
  Scheduler scheduler = scheduler_for(chooser);
  Shape shape = problem_.shape;
  shape[axes.front()] = shape[axes.front()] / 2 + 1;
  const View between = scheduler.scratch(shape, false, out_, {});
  scheduler.add({problem_.shape, axes.front(), Flow::forward, true, in_, between});
  for (const std::size_t axis : std::span(axes).subspan(1)) {
    scheduler.add({shape, axis, Flow::forward, false, between,
                   axis == axes.back() ? out_.with(refolded(problem_, axes.front())) : between});
  }
  return std::move(scheduler).finish(std::max(input_.span(), output_.span()));
}

Recipe Transform::recipe(Chooser& chooser) const {
  std::vector<std::size_t> axes = order();
  Schedule schedule = axis_by_axis(chooser, axes, false);

  // Ragged rows are slow to write across, so try the order that writes them last, along.
  const bool real = problem_.kind == Kind::real;
  if (axes.size() > 1 && (!real || (is_whole() && flow() == Flow::forward)) &&
      std::ranges::any_of(schedule.passes, [](const Pass& pass) { return pass.job.ragged; })) {
    std::ranges::reverse(axes);
    Schedule other = real ? halving_first(chooser, axes) : axis_by_axis(chooser, axes, true);
    const bool affordable =
        other.scratch_bytes() <= std::max(chooser.limits().scratch_bytes, schedule.scratch_bytes());
    if (affordable && other.cost < 0.97 * schedule.cost) schedule = std::move(other);
  }

  if (std::optional<Schedule> other = is_whole() ? by_planes(chooser) : std::nullopt;
      other && other->cost < schedule.cost) {
    schedule = std::move(*other);
  }

  schedule.in_place = problem_.in_place;
  const Recipe::Overlap overlap = !problem_.in_place ? Recipe::Overlap::none
                                  : tangled()        ? Recipe::Overlap::any
                                                     : Recipe::Overlap::same_start;
  return {std::move(schedule), input_, output_, overlap, stage_labels_};
}

}  // namespace grism::plan
