#include "trial.hpp"

#include <algorithm>

#include "fft/planning.hpp"
#include "opencl/kernel.hpp"
#include "reference.hpp"
#include "side.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace grism::harness {
namespace {

/// Exact in every format, so that they add no rounding error.
const std::vector<float> weights = {1, -1, 2, 0.5, -2};

Stage weighting(const std::string& parameter, std::size_t axes) {
  std::string sum = "index[0]";
  for (std::size_t axis = 1; axis < axes; ++axis) {
    sum += fmt::format(" + {} * index[{}]", axis % 4 + 1, axis);
  }
  return Stage{parameter, fmt::format("value *= (real_t){}[({}) % 5];", parameter, sum)}.buffer(
      "float", parameter);
}

void apply_weights(Array& array) {
  for_each_index(array.shape, [&](const Shape& index, std::size_t position) {
    std::size_t sum = 0;
    for (std::size_t axis = 0; axis < index.size(); ++axis) sum += (axis % 4 + 1) * index[axis];
    array.values[position] *= weights[sum % weights.size()];
  });
}

/// Every round trip has this stage. It weights each bin by a constant, and turns it by a quarter.
Stage filtering(std::size_t axes) {
  Stage stage = weighting("filter", axes);
  stage.parameters.clear();
  stage.code += "\nreturn grism_times(value, (real2_t)(0, 1));";
  return stage.constant("float", "filter", weights);
}

void apply_filter(Array& spectrum) {
  apply_weights(spectrum);
  for (Complex& value : spectrum.values) value *= Complex(0, 1);
}

template <class SomeProblem>
SomeProblem with_stages(SomeProblem problem, const Trial& trial) {
  if constexpr (std::is_same_v<SomeProblem, Problem>) {
    if (problem.direction == Direction::round_trip) {
      problem.spectrum_stages.push_back(filtering(problem.shape.size()));
    }
  }
  if (trial.weighted) {
    problem.input.stages.push_back(weighting("load_weights", stored_input(problem).size()));
    problem.output.stages.push_back(weighting("store_weights", stored_output(problem).size()));
  }
  return problem;
}

/// What a transform and a convolution have in common once they are planned.
struct Subject {
  Side input, output;
  std::function<Plan()> plan;
  std::function<Expected(const Array&)> reference;
  bool in_place = false;
  /// They have the same numbers on both sides.
  Shape batch_axes = {};
  /// The axis of a 1-D transform from real to Hermitian.
  Shape hermitian_axes = {};
  /// A convolution is three transforms.
  double allowance = 1;
  std::function<Expected(const Expected&)> reduce = std::identity();
};

Subject subject_of(const Device& device, const Trial& trial, const Problem& problem) {
  const bool both_ways = problem.direction == Direction::round_trip;
  Subject subject{
      {stored_input(problem), problem.input, has_complex_input(problem), problem.precision},
      {reduced_output(problem), problem.output,
       has_complex_output(problem) && !problem.reduction.real, problem.precision},
      [&] { return make_plan(device, with_stages(problem, trial), trial.pretence.on(device)); },
      [&, both_ways](const Array& input) {
        return both_ways ? round_trip(problem, input, apply_filter) : transform(problem, input);
      },
      problem.in_place};
  if (both_ways) subject.allowance = 2;
  if (!problem.reduction.axes.empty()) {
    subject.reduce = [&](const Expected& results) { return reduce(problem, results); };
    subject.allowance = 2;
    return subject;
  }
  for (std::size_t axis = 0; axis < problem.shape.size(); ++axis) {
    if (std::ranges::count(problem.axes, axis) == 0) subject.batch_axes.push_back(axis);
  }
  if (problem.kind != Problem::Kind::real || both_ways) return subject;
  const bool forward = problem.direction == Direction::forward;
  if (forward && problem.axes.size() == 1) subject.hermitian_axes = problem.axes;
  if (problem.in_place && (forward ? problem.input : problem.output).strides.empty()) {
    Shape padded = problem.shape;
    padded[problem.axes.back()] = 2 * (padded[problem.axes.back()] / 2 + 1);
    (forward ? subject.input : subject.output).strides = packed_strides(padded);
  }
  return subject;
}

Subject subject_of(const Device& device, const Trial& trial, const ConvolutionProblem& problem) {
  const Side kernels(stored_kernels(problem), problem.kernel, !problem.real, problem.precision);
  Planes planes = kernels.poison(kernels.end_bytes());
  kernels.store(Array::random(kernels.shape, kernels.complex, 2), planes);
  return {.input = {stored_input(problem), problem.input, !problem.real, problem.precision},
          .output = {stored_output(problem), problem.output, !problem.real, problem.precision},
          .plan =
              [&, kernels, planes] {
                return make_convolution(device, with_stages(problem, trial),
                                        kernels.data(upload(device, planes)), {},
                                        trial.pretence.on(device));
              },
          .reference = [&, values = kernels.load(planes)](
                           const Array& input) { return convolve(problem, input, values); },
          .batch_axes = {0},
          .allowance = 2};
}

Subject subject_of(const Device& device, const Trial& trial) {
  return std::visit([&](const auto& problem) { return subject_of(device, trial, problem); },
                    trial.problem);
}

/// Runs one plan several times. Its checks throw what is wrong.
class Examination {
 public:
  Examination(const Device& device, const Trial& trial)
      : device_(device),
        trial_(trial),
        subject_(subject_of(device, trial)),
        plan_(subject_.plan()) {}

  std::string passes() const { return plan_.describe(); }

  void run(double& error) {
    check_reported_sizes();
    place_sides();
    const Side &input = subject_.input, &output = subject_.output;
    Planes before = input.poison(bytes_for(input));
    input.store(Array::random(input.shape, input.complex, 1), before);
    const Planes after = launch(before, Scratch::managed);
    const Array result = output.load(after);
    // Read back, because elements may be rounded and may overlap.
    check_accuracy(input.load(before), result, error);
    check_surroundings(before, after);
    require(output.load(launch(before, Scratch::poisoned)).values == result.values,
            "a second run, with NaN in the scratch buffer, gave other bits");
    check_first_bin(result);
    check_isolation(before, result);
  }

 private:
  enum class Scratch { managed, poisoned };

  void check_reported_sizes() const {
    const std::size_t input = subject_.input.end_bytes(), output = subject_.output.end_bytes();
    require(subject_.in_place || (plan_.input_bytes() == input && plan_.output_bytes() == output),
            "the plan reports {} and {} bytes for sides of {} and {}", plan_.input_bytes(),
            plan_.output_bytes(), input, output);
  }

  void place_sides() {
    Side &input = subject_.input, &output = subject_.output;
    input.offset += trial_.input_margin;
    output.offset += trial_.output_margin;
    if (!subject_.in_place) return;
    const std::size_t start = round_up(
        std::max(input.offset * input.element_bytes(), output.offset * output.element_bytes()),
        std::max(input.element_bytes(), output.element_bytes()));
    input.offset = start / input.element_bytes();
    output.offset = start / output.element_bytes();
  }

  /// Without a margin, a simulator sees every access past the end; with one, any device shows a
  /// write.
  std::size_t bytes_for(const Side& side) const {
    const std::size_t both = std::max(subject_.input.end_bytes(), subject_.output.end_bytes());
    return (subject_.in_place ? both : side.end_bytes()) + (side.offset == 0 ? 0 : 256);
  }

  Planes launch(const Planes& before, Scratch scratch) const {
    const Side &input = subject_.input, &output = subject_.output;
    const std::vector<Buffer> from = upload(device_, before);
    const std::vector<Buffer> to =
        subject_.in_place ? from : upload(device_, output.poison(bytes_for(output)));
    const Buffer table(device_, weights);
    RunOptions options;
    if (trial_.weighted) options.arguments = {{"load_weights", table}, {"store_weights", table}};
    std::vector<Buffer> poisoned;
    if (scratch == Scratch::poisoned && plan_.scratch_bytes() != 0) {
      const Data own =
          poisoned.emplace_back(device_, std::vector(plan_.scratch_bytes(), std::byte{0xFF}));
      options.scratch = own.buffer;
      options.cuda_scratch = poisoned.back().pointer();
    }
    plan_.enqueue(input.data(from), output.data(to), options);
    require(subject_.in_place || download(from) == before, "the input was changed");
    return download(to);
  }

  void check_accuracy(Array input, const Array& result, double& error) const {
    if (trial_.weighted) apply_weights(input);
    Expected expected = subject_.reference(input);
    if (trial_.weighted) {
      apply_weights(expected.array);
      expected.magnitude *= 1.5;  // About the root mean square of the weights.
    }
    error = relative_error(result, subject_.reduce(expected));
    const double promised = trial_.has_half_output()               ? 5e-4
                            : trial_.precision() == Precision::f32 ? 5e-7
                                                                   : 1.5e-15;
    // A handful of outputs is too few to average over.
    const double allowed = promised * subject_.allowance * (result.values.size() < 32 ? 3 : 1);
    require(error <= allowed, "the error is {:.2e}, above {:.1e}", error, allowed);
  }

  void check_surroundings(const Planes& before, Planes after) const {
    Planes untouched = subject_.in_place ? before : subject_.output.poison(after[0].size());
    for (Planes* planes : {&after, &untouched}) {
      subject_.output.store(Array(subject_.output.shape), *planes);
      if (subject_.in_place) subject_.input.store(Array(subject_.input.shape), *planes);
    }
    require(after == untouched, "something outside the layout was written");
  }

  void check_first_bin(const Array& result) const {
    for (const std::size_t axis : subject_.hermitian_axes) {
      for_each_index(result.shape, [&](const Shape& index, std::size_t position) {
        require(index[axis] != 0 || result.values[position].imag() == 0,
                "bin 0 has an imaginary part");
      });
    }
  }

  void check_isolation(Planes before, const Array& clean) const {
    const Side& input = subject_.input;
    const auto in_first_member = [&](const Shape& index) {
      return std::ranges::all_of(subject_.batch_axes, [&](auto axis) { return index[axis] == 0; });
    };
    Side corner = input;
    corner.shape.assign(input.shape.size(), 1);
    Array nan(corner.shape);
    nan.values[0] = {NAN, NAN};
    corner.store(nan, before);
    const auto is_nan = [](const Complex& value) { return std::isnan(value.real()); };
    const bool members_overlap = std::ranges::count_if(input.load(before).values, is_nan) > 1;
    if (members_overlap || subject_.batch_axes.empty()) return;
    const Array result = subject_.output.load(launch(before, Scratch::managed));
    for_each_index(result.shape, [&](const Shape& index, std::size_t position) {
      require(in_first_member(index) || result.values[position] == clean.values[position],
              "a NaN in the first batch member changed element {} of the output", position);
    });
  }

  const Device& device_;
  const Trial& trial_;
  Subject subject_;
  Plan plan_;
};

/// Rusticl 22.3 does not, as `grism doctor` reports. Its memory never needs 64-bit indices.
bool compares_longs(const Device& device) {
  if (device.info().cuda) return true;
  const Buffer out(device, std::vector<cl_int>{0});
  const std::string source =
      "kernel void check(global int* out) {\n"
      "  const long i = (int)get_global_id(0);\n  if (i < 1000) out[i] = 1;\n}\n";
  opencl::Kernel(device, opencl::build(device, source), "check")
      .with(out)
      .enqueue(device.queue(), opencl::Range::linear(1));
  return out.read<cl_int>()[0] == 1;
}

}  // namespace

Limits Pretence::on(const Device& device) const {
  Limits limits = limits_of(device);
  if (lanes != 0) limits.lanes = lanes;
  if (local_bytes != 0) limits.local_bytes = local_bytes * limits.lanes;
  if (group_size != 0) limits.group_size = group_size;
  if (narrow_span != 0 && compares_longs(device)) limits.narrow_span = narrow_span;
  if (scratch_bytes != 0) limits.scratch_bytes = scratch_bytes;
  if (prefetch_bytes != 0) limits.prefetch_bytes = prefetch_bytes;
  if (chain_bytes != 0) {
    limits.chain_bytes = chain_bytes;
    // With launches this dear, the planner chains whatever it can.
    limits.model.launch_cycles = 1e9;
  }
  return limits;
}

Precision Trial::precision() const {
  return std::visit([](const auto& some) { return some.precision; }, problem);
}

bool Trial::has_half_output() const {
  return std::visit([](const auto& some) { return some.output.half; }, problem);
}

Plan Trial::plan(const Device& device) const {
  return subject_of(device, *this).plan();
}

Outcome check(const Device& device, const Trial& trial) {
  Outcome outcome;
  try {
    Examination examination(device, trial);
    outcome.passes = examination.passes();
    examination.run(outcome.error);
  } catch (const std::exception& error) {
    outcome.failure = error.what();
  }
  return outcome;
}

}  // namespace grism::harness
