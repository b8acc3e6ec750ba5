#include "plan/scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "plan/cost.hpp"
#include "plan/tables.hpp"
#include "support/arithmetic.hpp"
#include "support/integers.hpp"

namespace grism::plan {
namespace {

/// Elements of memory between neighbours. A repeated element is as good as a far one.
std::size_t distance(const View& view, std::size_t axis, std::size_t step = 1) {
  const auto stride = static_cast<std::size_t>(std::abs(view.strides[axis]));
  return stride == 0 ? SIZE_MAX : stride * step;
}

bool starts_anywhere(std::size_t pitch) {
  return pitch % 4 != 0;
}

std::vector<Dimension> other_axes(const Shape& shape, std::optional<std::size_t> axis) {
  std::vector<Dimension> loops;
  for (std::size_t other = shape.size(); other-- > 0;) {
    if (other != axis) loops.push_back({shape[other], other});
  }
  return loops;
}

/// Between the rows that a long real transform computes and the half spectrum in memory. Rows 0
/// and `rows / 2` are their own mirror images, so their upper bins are dropped.
Layer folded(std::size_t axis, std::size_t n, std::size_t rows) {
  const std::string sign =
      fmt::format("value.y = x{0} == 0 || x{0} == {1} ? 0 : upper ? -value.y : value.y;\n", axis,
                  n % 2 == 0 ? n / 2 : 0);
  const std::string mirror = fmt::format(
      "const bool upper = x{0} > {1};\nif (upper) x{0} = {2} - x{0};\n", axis, n / 2, n);
  return {"fold", fmt::format("{}real2_t value = NEXT;\n{}return value;", mirror, sign),
          fmt::format("{}{}if (!upper || x{} % {} != 0) NEXT;", mirror, sign, axis,
                      rows % 2 == 0 ? rows / 2 : rows)};
}

/// With its mirror image left out, a bin counts twice towards the real part of the result.
Layer counted_twice(std::size_t axis, std::size_t n) {
  return {"", fmt::format("const real2_t value = NEXT;\n"
                          "return x{0} == 0 || x{0} == {1} ? (real2_t)(value.x, 0) : 2 * value;",
                          axis, n % 2 == 0 ? n / 2 : 0)};
}

}  // namespace

std::size_t scrambled_length(const Route& route, bool real) {
  const std::size_t rows = route.factors.front();
  return route.length() / rows * (real ? rows / 2 + 1 : rows);
}

std::vector<std::size_t> axes_by_stride(const View& view) {
  std::vector<std::size_t> axes(view.strides.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  std::ranges::stable_sort(axes, {}, [&](std::size_t axis) { return distance(view, axis); });
  return axes;
}

Scheduler::Scheduler(Chooser& chooser, Precision precision, std::optional<std::size_t> batch_axis,
                     std::size_t members)
    : chooser_(chooser),
      batch_axis_(batch_axis),
      schedule_{
          .precision = precision, .batch_axis = batch_axis, .members = batch_axis ? members : 1} {}

Job Scheduler::job_of(const Step& step) const {
  const auto strided = [&](const View& view) {
    return std::ranges::any_of(other_axes(step.shape, step.axis), [&](const Dimension& loop) {
      return loop.length > 1 && distance(view, loop.axis) < distance(view, step.axis);
    });
  };
  const bool inverse = step.flow == Flow::inverse;

  return {.length = step.shape[step.axis],
          .flow = step.flow,
          .precision = schedule_.precision,
          .real = step.real,
          .time_strided = strided(inverse ? step.out : step.in),
          .frequency_strided = strided(step.flow == Flow::forward ? step.out : step.in),
          .points = product(step.shape),
          .ragged = strided(step.out) && starts_anywhere(distance(step.out, step.axis)),
          .height = step.second_axis ? step.shape[*step.second_axis] : 1};
}

View Scheduler::scratch(const Shape& shape, bool real, const View& like,
                        std::initializer_list<const View*> busy) {
  std::size_t region = 0;
  while (
      std::ranges::any_of(busy, [&](const View* view) { return view->scratch_region == region; })) {
    ++region;
  }
  Storage storage = {.source = Parameter::Source::scratch,
                     .strides = std::vector<std::ptrdiff_t>(shape.size()),
                     .real = real,
                     .sliced_axis = batch_axis_,
                     .scratch_region = region};
  std::size_t span = 1;
  for (const std::size_t axis : axes_by_stride(like)) {
    if (axis == batch_axis_ || shape[axis] == 1) continue;
    storage.strides[axis] = static_cast<std::ptrdiff_t>(span);
    // Rows that start on a cache line keep strided passes from straddling two.
    span *= round_up(shape[axis], span > 1 || shape[axis] < 12 ? 1 : shape[axis] < 64 ? 4 : 16);
  }
  if (batch_axis_) storage.strides[*batch_axis_] = static_cast<std::ptrdiff_t>(span);

  std::vector<std::size_t>& regions = schedule_.region_bytes;
  regions.resize(std::max(regions.size(), region + 1));
  const std::size_t element = Job{.precision = schedule_.precision}.point_bytes() / (real ? 2 : 1);
  regions[region] = std::max(regions[region], span * element);
  return storage.view();
}

void Scheduler::loop_over_series(Pass& pass) const {
  const Limits& limits = chooser_.limits();
  Reducer& reducer = *pass.out.reducer;
  Job& job = pass.job;
  job.points *= reducer.inner_terms;
  if (pass.sliced) {
    pass.terms.push_back(pass.loops.back());
    pass.loops.pop_back();
  }
  pass.loops.push_back({.time_step = 0, .frequency_step = 0});
  pass.sliced = true;

  // On a GPU, these are whole waves of groups for most numbers of them that a unit may hold.
  const bool cpu = limits.lanes > 1;
  const std::size_t lines = pass.lines(1), points = lines * job.length * job.height;
  const std::size_t filling = ceil_div(limits.compute_units * (cpu ? 512 : 48) * 1024, points);
  const std::size_t row_bytes = reducer.row_numbers() * job.point_bytes() / 2;
  const std::size_t useful = std::min(
      {filling, limits.scratch_bytes / row_bytes, schedule_.members * reducer.inner_terms});
  reducer.most_series = std::max(useful, ceil_div(reducer.inner_terms, Reducer::most_steps));
  reducer.enough_series =
      std::min(reducer.most_series,
               cpu ? ceil_div(4 * limits.compute_units * limits.lanes, lines) : filling);

  if (cpu || pass.out.layers.size() > reducer.plain_layers) return;
  Job in_registers = job;
  in_registers.state = reducer.operations.size() * reducer.components;
  if (chooser_.kernel_cost(in_registers) > 2 * chooser_.kernel_cost(job)) return;
  job = in_registers;
  pass.out.layers.front().store = reducer.add_in_registers;
}

void Scheduler::add_pass(Pass pass) {
  std::vector<Dimension>& loops = pass.loops;
  if (pass.out.reducer) {
    for (const std::size_t axis : pass.out.reducer->inner_axes) {
      const auto loop = std::ranges::find(loops, axis, &Dimension::axis);
      pass.terms.insert(pass.terms.begin(), *loop);
      loops.erase(loop);
    }
  }
  std::erase_if(loops, [&](const Dimension& d) {
    return d.length == 1 || d.axis == batch_axis_ || d.axis == pass.second_axis;
  });
  Job& job = pass.job;
  const View& time = job.flow == Flow::inverse ? pass.out : pass.in;
  const View& frequency = job.flow == Flow::forward ? pass.out : pass.in;
  const auto in_time = [&](const Dimension& d) { return distance(time, d.axis, d.time_step); };
  const auto in_frequency = [&](const Dimension& d) {
    return job.flow == Flow::round_trip ? in_time(d)
                                        : distance(frequency, d.axis, d.frequency_step);
  };
  // The first loop serves the side that has no contiguous line.
  const auto nearest = [&](const Dimension& d) {
    return std::pair(std::min(in_time(d), in_frequency(d)), in_frequency(d));
  };
  std::ranges::stable_sort(loops, {}, nearest);
  const bool trivial = job.length == 1;
  job.time_strided = trivial || (!loops.empty() && in_time(loops[0]) < in_time(pass.line));
  job.frequency_strided =
      trivial || (!loops.empty() && in_frequency(loops[0]) < in_frequency(pass.line));
  const bool forward = job.flow == Flow::forward;
  const auto uneven = [&](const Dimension& d) {
    return d.axis == pass.line.axis && starts_anywhere(forward ? in_frequency(d) : in_time(d));
  };
  if (!trivial && (forward ? job.frequency_strided : job.time_strided)) {
    job.ragged |= uneven(pass.line) || std::any_of(loops.begin() + 1, loops.end(), uneven);
  }
  if (batch_axis_) loops.push_back({schedule_.members, *batch_axis_});
  pass.sliced = batch_axis_.has_value();

  job.precision = schedule_.precision;
  job.outer_twiddle = pass.outer_twiddle.has_value();
  job.points = pass.lines(schedule_.members) * job.length * job.height;
  if (pass.out.reducer) loop_over_series(pass);
  pass.scheme = chooser_.scheme(job);
  schedule_.cost += cost(job, pass.scheme, chooser_.limits());
  const std::size_t terms = pass.out.reducer ? pass.out.reducer->inner_terms : 1;
  most_lines_ = std::max(most_lines_, pass.lines(1) * terms);
  schedule_.passes.push_back(std::move(pass));
}

void Scheduler::add_copy(const Shape& shape, const View& in, const View& out) {
  add_pass({.loops = other_axes(shape, {}), .in = in, .out = out});
}

void Scheduler::add(const Step& step, const Route& route) {
  if (route.length() > step.shape[step.axis]) {
    add_bluestein(step, route);
  } else {
    add_cascade(step, route, false);
  }
}

void Scheduler::add_scrambled(const Step& step, const Route& route) {
  add_cascade(step, route, true);
}

void Scheduler::add_bluestein(const Step& step, const Route& route) {
  const std::size_t axis = step.axis, n = step.shape[axis], bins = step.real ? n / 2 + 1 : n;
  const bool inverse = step.flow == Flow::inverse;
  const Bluestein bluestein = {n, route.length(), inverse ? bins : n, inverse ? n : bins, inverse};
  const Layer chirp = multiplied("chirp", axis, bluestein.chirp());
  const Parameter table = bluestein.spectrum(route.factors);

  Step convolution = {step.shape, axis, Flow::round_trip, false, step.in, step.out};
  convolution.shape[axis] = route.length();
  if (step.real && inverse) convolution.in.layers.push_back(counted_twice(axis, n));
  if (step.real && !inverse) convolution.out.layers.push_back(folded(axis, n, n));
  convolution.in = convolution.in.with(chirp).with(bounded(axis, bluestein.inputs));
  convolution.out = convolution.out.with(chirp).with(bounded(axis, bluestein.outputs));
  convolution.spectrum = {{{"", fmt::format("return {}[x{}];", table.name, axis), {}, {table}}}};
  add_cascade(convolution, route, false);
}

// The four-step algorithm. The axis is a matrix whose columns the first pass transforms, where they
// lie. Each row is then a shorter transform of the same kind. Bins come out in digit-reversed
// order, which only the last pass undoes.
void Scheduler::add_cascade(const Step& step, const Route& route, bool scrambled) {
  const std::size_t axis = step.axis, n = step.shape[axis], last = route.factors.size() - 1;
  longest_ = std::max(longest_, 2 * std::ranges::max(step.shape));
  const bool inverse = step.flow == Flow::inverse, round_trip = step.flow == Flow::round_trip;
  const View& time = inverse ? step.out : step.in;
  View frequency = inverse ? step.in : step.out, between;
  if (last > 0) {
    Shape shape = step.shape;
    shape[axis] = scrambled_length(route, step.real);
    between = scratch(shape, false, time, {&step.in, &step.out});
    if (step.real && !round_trip && !scrambled) {
      frequency.layers.push_back(folded(axis, n, route.factors[0]));
    }
  }

  std::vector<Pass> passes;
  std::vector<Dimension> rows;
  std::optional<OuterTwiddle> outer_twiddle;
  for (std::size_t i = 0, columns = n, done = 1; i <= last; done *= route.factors[i++]) {
    const std::size_t length = route.factors[i];
    columns /= length;
    const bool sorts = i == last && !scrambled && !round_trip, real = step.real && i == 0;
    Pass pass = {.job = {.length = length, .real = real, .height = job_of(step).height},
                 .line = {length, axis, columns, sorts ? done : columns},
                 .loops = other_axes(step.shape, axis),
                 .in = i == 0 ? time : between,
                 .out = i == last ? frequency : between,
                 .outer_twiddle = outer_twiddle,
                 .second_axis = step.second_axis};
    pass.job.ragged = step.real && sorts && i > 0 && !inverse;
    pass.loops.push_back({columns, axis});
    for (Dimension row : rows) {
      if (!sorts) row.frequency_step = row.time_step;
      pass.loops.push_back(row);
    }
    passes.push_back(std::move(pass));
    rows.push_back({real ? length / 2 + 1 : length, axis, columns, done});
    outer_twiddle = {length, columns};
  }

  if (round_trip) {
    Pass middle = std::move(passes.back());
    passes.pop_back();
    middle.job.flow = Flow::round_trip;
    middle.spectrum = step.spectrum;
    middle.out = last == 0 ? step.out : between;
    for (const Pass& pass : passes) add_pass(pass);
    add_pass(std::move(middle));
    if (last > 0) passes.front().in = step.out;
  }
  if (step.flow != Flow::forward) {
    std::ranges::reverse(passes);
    for (Pass& pass : passes) {
      pass.job.flow = Flow::inverse;
      std::swap(pass.in, pass.out);
    }
  }
  for (Pass& pass : passes) add_pass(std::move(pass));
}

Schedule Scheduler::finish(std::size_t span) && {
  const Limits& limits = chooser_.limits();
  const std::size_t member_bytes =
      std::reduce(schedule_.region_bytes.begin(), schedule_.region_bytes.end());
  // A launch stays within the 2^31 groups that drivers count.
  constexpr std::size_t launch_lines = std::size_t{1} << 30;
  const auto even_slice = [&](std::size_t most) {
    return ceil_div(schedule_.members, ceil_div(schedule_.members, std::max<std::size_t>(most, 1)));
  };
  std::size_t most = launch_lines / most_lines_;
  if (member_bytes > 0) most = std::min(most, limits.scratch_bytes / member_bytes);
  if (const auto& reducer = schedule_.reducer()) {
    most = std::min(most, reducer->most_series * Reducer::most_steps / reducer->inner_terms);
  }
  schedule_.slice = even_slice(most);
  schedule_.ring_slice = std::max(
      schedule_.slice, even_slice(std::min(launch_lines, limits.narrow_span) / most_lines_));
  schedule_.wide_indices = std::max({span, longest_, schedule_.scratch_bytes() / 4,
                                     most_lines_ * schedule_.slice}) > limits.narrow_span;
  return std::move(schedule_);
}

}  // namespace grism::plan
