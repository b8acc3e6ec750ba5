#include <fmt/core.h>

#include "fft/run_checks.hpp"
#include "fft/user_stages.hpp"
#include "opencl/status.hpp"

namespace grism {
namespace {

using Source = plan::Parameter::Source;

/// What one run gives its kernels.
struct Run {
  const Plan::State& state;
  const Data &input, &output;
  const RunOptions& options;
  cl_mem scratch;

  /// Returns the index of the slice's two arguments, which come last.
  cl_uint bind(const Plan::State::Launch& launch) const {
    cl_uint index = launch.first_run_argument;
    const auto set = [&](auto value) { launch.kernel.set(index++, sizeof value, &value); };
    const auto set_side = [&](cl_mem buffer, const Data& data, const plan::Endpoint& side) {
      set(buffer);
      set(side.raw ? cl_ulong{0} : cl_ulong{data.offset * side.element_bytes});
    };
    for (const plan::Parameter& parameter : launch.source.parameters) {
      switch (parameter.source) {
        case Source::input:
        case Source::input_imaginary:
          set_side(parameter.source == Source::input ? input.buffer : input.imaginary, input,
                   state.recipe.input);
          break;
        case Source::output:
        case Source::output_imaginary:
          set_side(parameter.source == Source::output ? output.buffer : output.imaginary, output,
                   state.recipe.output);
          break;
        case Source::scratch:
          set(scratch);
          set(cl_ulong{state.recipe.schedule.region_offset(parameter.scratch_region)});
          break;
        case Source::kept:
          set(state.kept.get());
          break;
        case Source::table:
          break;
        case Source::input_origin:
        case Source::output_origin:
          set(cl_ulong{(parameter.source == Source::input_origin ? input : output).offset});
          break;
        case Source::local:
          launch.kernel.set(index++, parameter.bytes, nullptr);
          break;
        case Source::scalar:
        case Source::buffer:
          fft::set_argument(launch.kernel, index++, parameter, options.arguments);
      }
    }
    return index;
  }
};

bool is_out_of_order(cl_command_queue queue) {
  return (opencl::query<cl_command_queue_properties>("query the queue", clGetCommandQueueInfo,
                                                     queue,
                                                     cl_command_queue_info{CL_QUEUE_PROPERTIES}) &
          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

}  // namespace

void Plan::State::enqueue(cl_command_queue queue, const Data& input, const Data& output,
                          const RunOptions& options, std::size_t members) const {
  const plan::Schedule& schedule = recipe.schedule;
  const bool several = launches.size() > 1 || schedule.slice < members;
  const bool chained = several && is_out_of_order(queue);

  const std::scoped_lock lock(mutex);
  fft::ScratchPool::Slot* slot = nullptr;
  if (options.scratch == nullptr && schedule.scratch_bytes() > 0) {
    slot = &scratch.take(device, schedule.scratch_bytes(), queue, chained);
  }
  const Run run = {*this, input, output, options,
                   slot != nullptr ? slot->memory.get() : options.scratch};

  // Nothing else keeps apart two runs with the caller's one scratch in an out-of-order queue.
  const bool lent = chained && options.scratch != nullptr && schedule.scratch_bytes() > 0;
  std::span<const cl_event> wait_for = options.wait_for;
  std::vector<cl_event> longer;
  if (cl_event busy = lent ? scratch.last_use_of(options.scratch, queue) : nullptr) {
    longer = options.wait_for;
    longer.push_back(busy);
    wait_for = longer;
  }

  opencl::Event started, previous;
  try {
    for (cl_ulong first = 0; first < members; first += schedule.slice) {
      const cl_ulong count = std::min<cl_ulong>(schedule.slice, members - first);
      for (std::size_t i = 0; i < launches.size(); ++i) {
        const opencl::Kernel& kernel = launches[i].kernel;
        const plan::Pass& pass = schedule.passes[i];
        const cl_uint index = run.bind(launches[i]);
        kernel.set(index, sizeof first, &first);
        kernel.set(index + 1, sizeof count, &count);

        const bool opens = first == 0 && i == 0;
        const bool closes = first + count == members && i + 1 == launches.size();
        const bool wanted = chained || (opens && options.started != nullptr) ||
                            (closes && (options.done != nullptr || slot != nullptr));
        cl_event before = previous.get(), event = nullptr;
        kernel.enqueue(
            queue, opencl::Range::linear(pass.groups(count) * pass.scheme.items, pass.scheme.items),
            opens ? wait_for : std::span<const cl_event>(&before, chained),
            wanted ? &event : nullptr);
        previous.reset(event);
        if (opens && options.started != nullptr) started = opencl::retain(event);
      }
    }
  } catch (const Error&) {
    // Kernels that were enqueued may still use this buffer, and no event says for how long.
    if (slot != nullptr) scratch.drop(*slot);
    throw;
  }
  if (slot != nullptr) {
    slot->last_use = opencl::retain(previous.get());
    slot->queue = queue;
  }
  if (lent) scratch.note_use(options.scratch, queue, opencl::retain(previous.get()));
  if (options.started != nullptr) *options.started = started.release();
  if (options.done != nullptr) *options.done = previous.release();
}

void Plan::enqueue(cl_command_queue queue, const Data& input, const Data& output,
                   const RunOptions& options) const {
  fft::check_run(*state_, input, output, options);
  state_->enqueue(queue, input, output, options, state_->recipe.schedule.members);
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
  for (std::size_t i = 0; i < state_->launches.size(); ++i) {
    text += fmt::format("// Pass {}\n{}\n", i + 1, state_->launches[i].source.text);
  }
  return text;
}

}  // namespace grism
