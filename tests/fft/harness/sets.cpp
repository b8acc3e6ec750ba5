#include "sets.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "reference.hpp"
#include "side.hpp"
#include "support/fail.hpp"
#include "support/integers.hpp"

namespace grism::harness {
namespace {

using Kind = Problem::Kind;

/// Uses only the generator's bits: the standard distributions differ between libraries.
class Draw {
 public:
  Draw(std::size_t number, std::uint64_t set) : bits_(number + (set << 32)) {}

  /// `elements` bounds the whole problem, and `least` is about the least size of one transform.
  Trial transform(std::size_t least, std::size_t elements) {
    Problem problem;
    problem.kind = static_cast<Kind>(chance(80) ? between(0, 1) : between(2, 9));
    problem.direction = static_cast<Direction>(between(0, 1));
    problem.precision = precision();
    if (chance(40)) problem.scaling = static_cast<Scaling>(between(1, 2));
    if (chance(15)) problem.scale = -0.3;
    choose_axes(problem, least, elements);
    problem.in_place = chance(25);
    problem.in_place ? lay_out_in_place(problem) : lay_out_apart(problem);
    return circumstances({problem});
  }

  /// Small images and volumes, whose two fastest axes a GPU may take in one kernel.
  Trial planes() {
    Shape shape = {between(2, 40), between(2, 40)};
    if (chance(35)) shape.insert(shape.begin(), between(2, 9));
    Problem problem = chance(60) ? Problem::real(shape) : Problem::complex(shape);
    problem = problem.batch(between(1, 9)).with(precision());
    problem.direction = static_cast<Direction>(between(0, 2));
    problem.in_place = chance(25);
    return circumstances({problem, {.lanes = 1, .local_bytes = 16 << 10}});
  }

  /// Complex lines whose length is a multiple of a vector's, which a CPU may fold.
  Trial folded() {
    Problem problem = Problem::complex({4 * length(scale(4, 250))}).batch(scale(1, 70));
    problem.precision = precision();
    problem.direction = static_cast<Direction>(between(0, 1));
    if (chance(40)) problem.scaling = Scaling::by_n;
    problem.in_place = chance(25);
    problem.in_place ? lay_out_in_place(problem) : lay_out_apart(problem);
    return circumstances({problem, {.lanes = 4U << between(0, 2), .local_bytes = 2 << 10}});
  }

  /// Enough lines for a GPU's groups to fetch for later ones, at addresses that a simulator checks.
  Trial prefetched() {
    Problem problem = {.kind = chance(50) ? Kind::complex : Kind::real,
                       .direction = static_cast<Direction>(between(0, 1)),
                       .precision = precision()};
    problem.shape = {between(30, 50), between(2, 4), length(between(34, 60))};
    problem.axes = chance(50) ? Shape{2} : Shape{1, 2};
    problem.in_place = chance(25);
    if (chance(40)) problem.in_place ? lay_out_in_place(problem) : lay_out_apart(problem);
    const std::size_t bytes = count_of(problem.shape) * (problem.kind == Kind::real ? 4 : 8);
    return circumstances(
        {problem,
         {.lanes = 1, .local_bytes = chance(50) ? 1200U : 16000U, .prefetch_bytes = bytes / 5}});
  }

  Trial round_trip(std::size_t least, std::size_t elements) {
    Problem problem = {.kind = chance(50) ? Kind::complex : Kind::real,
                       .direction = Direction::round_trip,
                       .precision = precision(),
                       .scaling = chance(50) ? Scaling::by_n : Scaling::none};
    choose_axes(problem, least, elements);
    if (chance(35)) {
      problem.inverse_shape = problem.shape;
      for (const std::size_t axis : problem.axes) {
        std::size_t& length = problem.inverse_shape[axis];
        const Shape shorter = divisors(length);
        length = chance(60) ? shorter[between(0, shorter.size() - 1)] : between(1, length * 3 / 2);
      }
    }
    problem.in_place = chance(25);
    if (!problem.in_place) lay_out_apart(problem);
    // Unscaled, a long one would overflow a half.
    if (problem.output.half) problem.scaling = Scaling::by_n;
    return circumstances({problem});
  }

  /// Of any transform or round trip, with a long batch before its axes.
  Trial reduction(std::size_t least, std::size_t elements) {
    Trial trial = chance(80) ? transform(least, elements) : round_trip(least, elements);
    auto& problem = std::get<Problem>(trial.problem);
    const std::size_t most_members = 3 + 40 * elements / count_of(problem.shape);
    const std::size_t members = scale(1, most_members);
    problem = problem.batch(members);
    problem.in_place = false;
    problem.output = {};
    problem.input.strides.clear();
    for (Shape* shape : {&problem.input_shape, &problem.output_shape, &problem.inverse_shape}) {
      if (!shape->empty()) shape->insert(shape->begin(), members);
    }
    Reduction& reduction = problem.reduction;
    for (const std::size_t axis : shuffled_axes(problem.shape.size(), 50)) {
      if (std::ranges::count(problem.axes, axis) == 0 && chance(65)) reduction.axes.push_back(axis);
    }
    if (reduction.axes.empty()) reduction.axes = {0};
    reduction.operations.resize(between(1, 3));
    for (auto& operation : reduction.operations) {
      operation = static_cast<Reduction::Operation>(between(0, 2));
    }
    reduction.real = chance(50);
    reduction.skips_nan = chance(30);
    if (std::ranges::count(reduction.axes, 0) > 0 && chance(35)) {
      const std::size_t group = scale(1, members);
      reduction.groups = (members + group - 1) / group;
    } else if (chance(30)) {
      problem.input.strides = scattered(stored_input(problem), 1);
    }
    if (chance(30)) problem.output.strides = scattered(reduced_output(problem), 1);
    return trial;
  }

  Trial convolution(std::size_t least, std::size_t elements) {
    using Mode = ConvolutionProblem::Mode;
    ConvolutionProblem problem;
    problem.mode = static_cast<Mode>(between(0, 3));
    const bool has_edge = problem.mode == Mode::full || problem.mode == Mode::same;
    if (has_edge && chance(50)) problem.edge = static_cast<ConvolutionProblem::Edge>(between(1, 3));
    problem.real = chance(60);
    problem.correlate = chance(35);
    problem.precision = precision();
    problem.batch = chance(50) ? 1 : between(2, 5);
    problem.kernels = chance(60) ? 1 : between(2, 3);
    problem.shape = lengths(between(1, chance(75) ? 2 : 3), scale(least, elements));
    for (const std::size_t n : problem.shape) {
      problem.kernel_shape.push_back(scale(1, has_edge && chance(15) ? 2 * n : n));
    }
    problem.input = layout(stored_input(problem), !problem.real);
    problem.kernel = layout(stored_kernels(problem), !problem.real);
    problem.output = layout(stored_output(problem), !problem.real);
    return circumstances({problem});
  }

  /// Mostly so tight that a small problem takes several passes.
  Trial constrained(Trial trial) {
    if (chance(55)) trial.pretence.lanes = 1;
    if (chance(65)) {
      trial.pretence.local_bytes = 256 << between(0, 3);
      trial.pretence.group_size = 4 << between(0, 4);
    }
    if (chance(20)) trial.pretence.narrow_span = 1;
    if (chance(25)) trial.pretence.scratch_bytes = scale(256, 16384);
    return trial;
  }

  /// Of several passes, with a cache that holds all of the batch, a few members, or a few planes.
  Trial chained() {
    if (chance(20)) return in_chains(convolution(70, 300), 300, scale(50, 2000));
    const Shape shape = chance(35)   ? Shape{length(scale(70, 400))}
                        : chance(50) ? Shape{between(9, 20), between(9, 20)}
                                     : Shape{between(6, 12), between(9, 12), between(9, 14)};
    const bool whole = chance(25), planes = !whole && shape.size() == 3;
    Problem problem = chance(40) ? Problem::real(shape) : Problem::complex(shape);
    if (!whole && !planes) problem = problem.batch(between(20, 45));
    if ((whole || planes) && chance(70)) problem = problem.batch(between(1, 3));
    problem.precision = precision();
    problem.direction = static_cast<Direction>(between(0, 2));
    problem.in_place = chance(25);
    if (!problem.in_place && chance(50)) lay_out_apart(problem);
    return in_chains(circumstances({problem}), count_of(shape),
                     whole    ? 1000
                     : planes ? 3
                              : between(32, 60));
  }

 private:
  Trial in_chains(Trial trial, std::size_t points, std::size_t cached_bytes_a_point) {
    trial.pretence = {.lanes = 1,
                      .local_bytes = 512,
                      .group_size = 32,
                      .scratch_bytes = chance(20) ? 200 * points : 0,
                      .chain_bytes = points * cached_bytes_a_point};
    return trial;
  }

  std::size_t between(std::size_t least, std::size_t most) {
    return least + bits_() % (most - least + 1);
  }
  bool chance(std::size_t per_cent) { return between(1, 100) <= per_cent; }
  /// Every octave is as likely as any other.
  std::size_t scale(double least, double most) {
    return least * std::pow((most + 1) / least, bits_() * 0x1p-64);
  }
  Precision precision() { return chance(70) ? Precision::f32 : Precision::f64; }

  Shape shuffled_axes(std::size_t count, std::size_t per_cent) {
    Shape axes(count);
    std::iota(axes.begin(), axes.end(), 0);
    if (!chance(per_cent)) return axes;
    for (std::size_t i = 1; i < count; ++i) std::swap(axes[i], axes[between(0, i)]);
    return axes;
  }

  /// A power of two, a smooth number, a prime or anything, no larger than `n`.
  std::size_t length(std::size_t n) {
    const std::size_t family = between(0, 3);
    if (family == 0) return std::bit_floor(n);
    while (family == 1 && largest_prime_factor(n) > 13) --n;
    while (family == 2 && largest_prime_factor(n) != n) --n;
    return n;
  }

  Shape lengths(std::size_t axes, std::size_t elements) {
    Shape shape;
    for (; axes > 0; --axes) {
      const std::size_t share = axes == 1 ? elements : scale(1, std::pow(elements, 1.6 / axes));
      shape.push_back(length(share));
      elements /= shape.back();
    }
    if (chance(50)) std::ranges::reverse(shape);
    return shape;
  }

  void choose_axes(Problem& problem, std::size_t least, std::size_t elements) {
    const std::size_t transformed = chance(50) ? 1 : chance(65) ? 2 : between(3, 4);
    Shape all = lengths(transformed, scale(least, elements));
    for (std::size_t& n : all) n += problem.kind == Kind::dct1 && n == 1 ? 1 : 0;
    for (std::size_t batches = chance(80) ? between(1, 2) : 0; batches > 0; --batches) {
      all.insert(all.begin(), between(1, std::clamp<std::size_t>(elements / count_of(all), 2, 37)));
    }
    const Shape places = shuffled_axes(all.size(), 35);
    problem.shape.resize(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) problem.shape[places[i]] = all[i];
    problem.axes.assign(places.end() - transformed, places.end());
  }

  /// In any order, with gaps, and some backwards; no two elements meet.
  Strides scattered(const Shape& shape, std::ptrdiff_t least_stride) {
    Strides strides(shape.size());
    std::ptrdiff_t stride = least_stride;
    const Shape order = shuffled_axes(shape.size(), 50);
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
      if (chance(35)) stride += between(1, 3);
      strides[*axis] = chance(12) ? -stride : stride;
      stride *= shape[*axis];
    }
    return strides;
  }

  Layout layout(const Shape& shape, bool complex) {
    Layout drawn;
    if (chance(45)) drawn.strides = scattered(shape, 1);
    drawn.planar = complex && chance(20);
    drawn.half = chance(8);
    return drawn;
  }

  Shape part_of(const Problem& problem, Shape shape) {
    for (const std::size_t axis : problem.axes) {
      if (chance(70)) shape[axis] = between(1, shape[axis]);
    }
    return shape;
  }

  void lay_out_apart(Problem& problem) {
    if (chance(20)) problem.input_shape = part_of(problem, whole_input(problem));
    if (chance(20)) problem.output_shape = part_of(problem, whole_output(problem));
    problem.input = layout(stored_input(problem), has_complex_input(problem));
    problem.output = layout(stored_output(problem), has_complex_output(problem));
    if (chance(10)) {  // Overlapping input.
      Strides& strides = problem.input.strides = packed_strides(stored_input(problem));
      strides[0] = between(strides.size() > problem.axes.size() ? 0 : 1, strides[0]);
    }
  }

  void lay_out_in_place(Problem& problem) {
    if (problem.kind != Kind::real) {
      problem.input = problem.output = layout(problem.shape, problem.kind == Kind::complex);
      if (chance(20)) problem.output.strides = scattered(problem.shape, 1);
      return;
    }
    if (chance(60)) return;
    // Each real row lies where its spectrum will.
    const std::size_t halved = problem.axes.back();
    Shape rows = problem.shape;
    rows[halved] = 1;
    const bool forward = problem.direction == Direction::forward;
    Strides& hermitian = (forward ? problem.output : problem.input).strides;
    Strides& real = (forward ? problem.input : problem.output).strides;
    real = hermitian = scattered(rows, problem.shape[halved] / 2 + 1);
    for (std::ptrdiff_t& stride : real) stride *= 2;
    real[halved] = hermitian[halved] = 1;
  }

  Trial circumstances(Trial trial) {
    if (chance(60)) {
      trial.input_margin = between(0, 9);
      trial.output_margin = between(1, 9);
    }
    trial.weighted = chance(25);
    return trial;
  }

  std::mt19937_64 bits_;
};

template <Kind kind, Direction direction, Precision precision>
Trial of_length(std::size_t length) {
  const Problem problem{.kind = kind,
                        .shape = {37, length},
                        .axes = {1},
                        .direction = direction,
                        .precision = precision};
  return {.problem = problem, .output_margin = 16};
}

Trial small(std::size_t number) {
  Draw draw(number, 1);
  return draw.constrained(draw.transform(4, 3000));
}

Trial small_convolution(std::size_t number) {
  Draw draw(number, 2);
  return draw.constrained(draw.convolution(4, 500));
}

Trial small_round_trip(std::size_t number) {
  Draw draw(number, 6);
  return draw.constrained(draw.round_trip(4, 3000));
}

Trial small_reduction(std::size_t number) {
  Draw draw(number, 7);
  return draw.constrained(draw.reduction(4, 600));
}

}  // namespace

const std::vector<TrialSet>& TrialSet::all() {
  using enum Direction;
  using enum Precision;
  static const std::vector<TrialSet> sets = {
      {"c2c", "each length, complex", 1024, of_length<Kind::complex, forward, f32>},
      {"r2c", "each length, real to Hermitian", 1024, of_length<Kind::real, forward, f32>},
      {"c2r", "each length, Hermitian to real", 1024, of_length<Kind::real, inverse, f32>},
      {"c2c-f64", "c2c in double precision", 1024, of_length<Kind::complex, forward, f64>},
      {"r2c-f64", "r2c in double precision", 1024, of_length<Kind::real, forward, f64>},
      {"c2r-f64", "c2r in double precision", 1024, of_length<Kind::real, inverse, f64>},
      {"small", "random problems under pretended limits", 300, small},
      {"small-convolution", "random convolutions under pretended limits", 100, small_convolution},
      {"small-round-trip", "random round trips under pretended limits", 200, small_round_trip},
      {"small-reduction", "random reductions under pretended limits", 200, small_reduction},
      {"planes", "random small images and volumes, as a GPU runs them", 100,
       [](std::size_t number) { return Draw(number, 5).planes(); }},
      {"folded", "random lines, as a CPU runs them", 100,
       [](std::size_t number) { return Draw(number, 11).folded(); }},
      {"prefetched", "random batches whose input is fetched early", 100,
       [](std::size_t number) { return Draw(number, 12).prefetched(); }},
      {"chains", "random problems whose passes share a launch", 200,
       [](std::size_t number) { return Draw(number, 10).chained(); }},
      {"large", "random problems of up to about a million elements", 300,
       [](std::size_t number) { return Draw(number, 3).transform(1025, 1 << 20); }},
      {"large-round-trip", "random round trips of up to about a million elements", 100,
       [](std::size_t number) { return Draw(number, 8).round_trip(1025, 1 << 20); }},
      {"large-reduction", "random reductions of up to some million elements", 100,
       [](std::size_t number) { return Draw(number, 9).reduction(64, 100'000); }},
      {"large-convolution", "random convolutions of up to 250,000 elements", 60,
       [](std::size_t number) { return Draw(number, 4).convolution(500, 250'000); }}};
  return sets;
}

const TrialSet& TrialSet::named(std::string_view name) {
  const auto found = std::ranges::find(all(), name, &TrialSet::name);
  require(found != all().end(), "there is no set \"{}\"", name);
  return *found;
}

}  // namespace grism::harness
