// Turns one run of a plan into launches.
#include <fmt/core.h>

#include <atomic>
#include <random>

#include "fft/run_checks.hpp"
#include "stages/arguments.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace grism {
namespace {

using Source = plan::Parameter::Source;
using runtime::Value;

/// Marks a chain's counters as one launch's, so that they need no clearing. The low 16 bits are for
/// the count, and the high 12 make it a NaN, which no data that was left in the scratch matches.
std::uint64_t fresh_stamp() {
  static std::atomic<std::uint64_t> launches = std::random_device()();
  return 0xFFF0'0000'0000'0000 | ++launches << 16;
}

class Run {
 public:
  Run(const Plan::State& state, const Data& input, const Data& output, const RunOptions& options)
      : state_(state),
        schedule_(state.recipe.schedule),
        checked_(fft::check_run(state, input, output, options)),
        arguments_(state.device, state.stage_parameters, options.arguments) {
    const auto& reducer = schedule_.reducer();
    for (std::size_t first = 0; first < checked_.members;) {
      const plan::Slice slice =
          reducer ? reducer->slice(first, checked_.members, schedule_.slice, checked_.group)
                  : plan::Slice{first, std::min(schedule_.slice, checked_.members - first)};
      for (const Plan::State::Compiled& kernel : state.kernels) {
        if (kernel.passes.length() > 0) add_passes(kernel, slice);
      }
      if (reducer && !needs_no_combiner(slice)) add_combiners(*reducer, slice);
      first += slice.members;
    }
  }

  std::vector<runtime::Launch> launches;

 private:
  bool needs_no_combiner(const plan::Slice& slice) const {
    return schedule_.reducer().value().stores_directly && slice.series == 1 && !slice.continues;
  }

  void add_launch(const Plan::State::Compiled& compiled, std::size_t groups, std::size_t items) {
    launches.push_back({compiled.kernel.get(), groups, items, {}, compiled.source.starts_early});
  }

  void add_partials(const plan::Slice& slice) {
    if (!needs_no_combiner(slice)) return add_scratch(schedule_.partials_offset());
    fft::Side rows = checked_.output;
    rows.offset += slice.first_group * schedule_.reducer().value().group_stride;
    add_memory(rows.memory, rows, state_.recipe.output);
  }

  void add_numbers(std::initializer_list<std::uint64_t> numbers) {
    for (const std::uint64_t number : numbers)
      launches.back().arguments.push_back(Value::of(number));
  }

  void add_memory(void* memory, const fft::Side& side, const plan::Endpoint& endpoint) {
    launches.back().arguments.push_back(Value::of(memory));
    add_numbers({endpoint.raw ? 0 : side.offset * endpoint.element_bytes});
  }

  void add_scratch(std::size_t offset) {
    launches.back().arguments.push_back({Value::Kind::scratch});
    add_numbers({offset});
  }

  void add_passes(const Plan::State::Compiled& compiled, const plan::Slice& slice) {
    const plan::Pass& pass = schedule_.passes[compiled.passes.begin];
    const std::size_t count = pass.out.reducer ? slice.groups * slice.series : slice.members;
    add_launch(compiled, schedule_.groups(compiled.passes, count), pass.scheme.items);
    std::vector<Value>& values = launches.back().arguments;
    values.reserve(2 * compiled.source.parameters.size() + 5);
    values.push_back(Value::of(state_.tables.get()));
    const fft::Side &input = checked_.input, &output = checked_.output;
    auto table_offset = compiled.table_offsets.begin();
    for (const plan::Parameter& parameter : compiled.source.parameters) {
      const Source source = parameter.source;
      switch (source) {
        case Source::input:
        case Source::input_imaginary:
          add_memory(source == Source::input ? input.memory : input.imaginary, input,
                     state_.recipe.input);
          break;
        case Source::output:
        case Source::output_imaginary:
          add_memory(source == Source::output ? output.memory : output.imaginary, output,
                     state_.recipe.output);
          break;
        case Source::scratch:
          add_scratch(schedule_.region_offset(parameter.scratch_region));
          break;
        case Source::partials:
          add_partials(slice);
          break;
        case Source::counters:
          add_scratch(schedule_.counters_offset());
          launches.back().counters = {schedule_.counters_offset(), schedule_.partials_offset()};
          break;
        case Source::kept:
          values.push_back(Value::of(state_.kept.get()));
          break;
        case Source::table:
          add_numbers({*table_offset++});
          break;
        case Source::input_origin:
        case Source::output_origin:
          add_numbers({(source == Source::input_origin ? input : output).offset});
          break;
        case Source::stage:
          arguments_.append(parameter.declared.name, values);
      }
    }
    add_numbers({slice.first, count});
    if (pass.out.reducer) add_numbers({slice.terms, slice.series});
    if (compiled.passes.length() > 1) add_numbers({fresh_stamp()});
  }

  /// One for each level of the tree.
  void add_combiners(const plan::Reducer& reducer, const plan::Slice& slice) {
    const std::size_t items = std::min<std::size_t>(64, state_.device.info().max_group_size);
    for (std::size_t spacing = 1; spacing == 1 || spacing < slice.series;) {
      const std::size_t reach = spacing * plan::Reducer::fan_in;
      const std::size_t tasks =
          slice.groups * ceil_div(slice.series, reach) * reducer.row_numbers();
      add_launch(state_.kernels.back(), ceil_div(tasks, items), items);
      add_scratch(schedule_.partials_offset());
      add_memory(checked_.output.memory, checked_.output, state_.recipe.output);
      add_numbers({slice.groups, slice.series, spacing, slice.first_group, slice.continues});
      spacing = reach;
    }
  }

  const Plan::State& state_;
  const plan::Schedule& schedule_;
  const fft::CheckedRun checked_;
  const stages::Arguments arguments_;
};

}  // namespace

void Plan::State::enqueue(void* queue, const Data& input, const Data& output,
                          const RunOptions& options) const {
  launcher->enqueue(queue, Run(*this, input, output, options).launches, options);
}

void Plan::enqueue(cl_command_queue queue, const Data& input, const Data& output,
                   const RunOptions& options) const {
  require(!state_->device.info().cuda, "this plan runs through CUDA; call launch, with a stream");
  state_->enqueue(queue, input, output, options);
}

void Plan::launch(CUstream_st* stream, const Data& input, const Data& output,
                  const RunOptions& options) const {
  require(state_->device.info().cuda, "this plan runs through OpenCL; call enqueue, with a queue");
  state_->enqueue(stream, input, output, options);
}

void Plan::enqueue(const Data& input, const Data& output, const RunOptions& options) const {
  const Device& device = state_->device;
  state_->enqueue(device.state().runtime->ordered_queue(device), input, output, options);
}

std::size_t Plan::input_bytes() const {
  return state_->recipe.input.bytes();
}

std::size_t Plan::output_bytes() const {
  return state_->recipe.output.bytes();
}

std::size_t Plan::scratch_bytes() const {
  return state_->recipe.schedule.scratch_bytes();
}

std::string Plan::describe() const {
  return state_->recipe.schedule.describe();
}

std::string Plan::source() const {
  std::string text;
  for (std::size_t i = 0; i < state_->kernels.size(); ++i) {
    text += fmt::format("// Kernel {}\n{}\n", i + 1, state_->kernels[i].source.text);
  }
  return text;
}

}  // namespace grism
