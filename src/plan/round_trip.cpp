// The schedules of a round trip: forward, the stages on the spectrum, and inverse.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "plan/transform.hpp"

namespace grism::plan {
namespace {

/// Several passes along one axis leave its bins in digit-reversed order.
Layer in_natural_order(std::size_t axis, const Route& route) {
  std::vector<std::string> terms;
  std::size_t columns = route.length(), done = 1;
  for (const std::size_t factor : route.factors) {
    columns /= factor;
    terms.push_back(fmt::format("place / {} % {} * {}", columns, factor, done));
    done *= factor;
  }
  return {"", fmt::format("const uindex_t place = x{0};\nx{0} = {1};\nreturn NEXT;", axis,
                          fmt::join(terms, " + "))};
}

/// A real transform's butterflies hold some bins of the upper half. A stage sees the conjugate
/// that stands for such a bin in the lower half.
Layer in_lower_half(const Step& step) {
  const std::size_t n = step.shape[step.axis];
  std::string code = fmt::format("const bool upper = x{0} > {1};\nif (upper) x{0} = {2} - x{0};\n",
                                 step.axis, n / 2, n);
  if (step.second_axis) {
    code += fmt::format("if (upper && x{0} > 0) x{0} = {1} - x{0};\n", *step.second_axis,
                        step.shape[*step.second_axis]);
  }
  const std::string conjugate = "if (upper) value.y = -value.y;\n";
  return {"", code + conjugate + "value = NEXT;\n" + conjugate + "return value;"};
}

/// Reads `n` bins as the `m` of the same signal at `m` even steps. Frequencies that differ by a
/// multiple of `m` add up, and a Nyquist bin counts half at each end of the band.
Layer resampled(std::size_t axis, std::size_t n, std::size_t m, bool hermitian) {
  // The error of a plain sum would grow with the number of its terms, so a long one is Kahan's.
  const char* add = n <= 8 * m ? "sum += bin;\n"
                               : "bin -= lost;\nconst real2_t next = sum + bin;\n"
                                 "lost = next - sum - bin;\nsum = next;\n";
  return {
      "resample",
      fmt::format("real2_t sum = 0, lost = 0;\n"
                  "for (index_t f = (x{0} + {1}) % {2} - {1}; f <= {1}; f += {2}) {{\n"
                  "x{0} = f >= 0 ? f : {3};\nreal2_t bin = NEXT;\n{4}{5}{6}}}\n"
                  "return sum;",
                  axis, n / 2, m, hermitian ? "-f" : fmt::format("f + {}", n),
                  hermitian ? "if (f < 0) bin.y = -bin.y;\n" : "",
                  n % 2 == 0 ? fmt::format("if (x{} == {}) bin /= 2;\n", axis, n / 2) : "", add)};
}

/// Keeps every `factor`-th result, which is the same where `m` divides `n`.
Layer decimated(std::size_t axis, std::size_t factor) {
  return {.name = "decimate",
          .store = fmt::format(
              "if ((uindex_t)x{0} % {1} != 0) return;\nx{0} = (uindex_t)x{0} / {1};\nNEXT;", axis,
              factor)};
}

}  // namespace

std::optional<Schedule> Transform::round_trip(Chooser& chooser,
                                              const std::vector<std::size_t>& axes, bool fused,
                                              std::optional<std::size_t> paired) const {
  Scheduler scheduler = scheduler_for(chooser);
  const std::size_t middle = axes.back();
  Shape shape = result_shape_, room = shape;
  for (const std::size_t axis : axes) {
    shape[axis] = input_.shape[axis];
    room[axis] = fused && axis == middle ? shape[axis] : bins(axis);
    if (axis != axes.front()) room[axis] = std::max(room[axis], result_shape_[axis]);
  }
  const View between = fused && axes.size() == 1 ? View{} : scheduler.scratch(room, false, in_, {});

  const auto step_along = [&](std::size_t axis, Flow flow) {
    const bool outermost = axis == axes.front();
    Step step = {shape,
                 axis,
                 flow,
                 is_halved(axis),
                 outermost && flow != Flow::inverse ? in_ : between,
                 outermost && flow != Flow::forward ? out_ : between};
    step.shape[axis] = extent(axis, flow != Flow::inverse);
    if (outermost) step.second_axis = paired;
    if (flow != Flow::inverse && input_.shape[axis] < extent(axis, true)) {
      step.in.layers.push_back(bounded(axis, input_.shape[axis]));
    }
    shape[axis] = flow == Flow::forward ? bins(axis) : result_shape_[axis];
    if (flow != Flow::forward && shape[axis] < extent(axis, false)) {
      step.out.layers.push_back(bounded(axis, shape[axis]));
    }
    return step;
  };
  const std::span stages = std::span(spectrum_.layers).subspan(1);
  std::vector<std::size_t> apart(axes.begin(), axes.end() - (fused ? 1 : 0));

  for (const std::size_t axis : apart) scheduler.add(step_along(axis, Flow::forward));
  if (fused) {
    Step step = step_along(middle, Flow::round_trip);
    const std::size_t n = extent(middle, true), m = extent(middle, false);
    if (n % m != 0 || std::isinf(chooser.cost(scheduler.job_of(step)))) return {};
    if (m < n) step.out.layers.push_back(decimated(middle, n / m));
    const Route route = scheduler.route(step);
    View& spectrum = step.spectrum.emplace(View{{{"", "return value;"}}, spectrum_.strides});
    spectrum.changes_value = true;
    spectrum.layers.insert(spectrum.layers.end(), stages.begin(), stages.end());
    if (step.real) spectrum.layers.push_back(in_lower_half(step));
    if (route.factors.size() > 1) spectrum.layers.push_back(in_natural_order(middle, route));
    scheduler.add(step, route);
  }
  std::ranges::reverse(apart);
  for (const std::size_t axis : apart) {
    Step step = step_along(axis, Flow::inverse);
    if (axis == middle) step.in.layers.insert(step.in.layers.end(), stages.begin(), stages.end());
    if (const std::size_t n = extent(axis, true), m = extent(axis, false); n != m) {
      step.in.layers.push_back(resampled(axis, n, m, step.real));
    }
    scheduler.add(step);
  }
  return std::move(scheduler).finish(span());
}

Schedule Transform::best_round_trip(Chooser& chooser) const {
  std::vector<std::size_t> axes = order();
  // The stages need a pass to stand in, even if there is nothing to transform.
  if (axes.empty()) axes.push_back(problem_.axes.back());
  std::optional<Schedule> best;
  const auto weigh = [&](std::optional<Schedule> other) {
    if (other && (!best || other->cost < best->cost)) best = std::move(other);
  };
  if (axes.size() > 1 || !overwrites_other_lines()) weigh(round_trip(chooser, axes, true, {}));
  if (!best || best->passes.size() >= 2 * axes.size()) weigh(round_trip(chooser, axes, false, {}));
  if (const auto paired = paired_axis(chooser)) {
    std::erase(axes, *paired);
    weigh(round_trip(chooser, axes, true, paired));
  }
  return std::move(*best);
}

}  // namespace grism::plan
