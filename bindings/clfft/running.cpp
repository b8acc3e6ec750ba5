// The functions that bake and run a plan.

#include <limits>

#include "opencl/memory.hpp"
#include "opencl/status.hpp"
#include "registry.hpp"
#include "translate.hpp"

using namespace grism;
using namespace grism::clfft;

namespace {

struct Target {
  cl_command_queue queue;
  cl_device_id device;
};

Target target_of(const State& state, cl_uint count, const cl_command_queue* queues) {
  demand(count <= 1, CLFFT_NOTIMPLEMENTED, "a plan runs on one queue");
  demand(queues != nullptr && *queues != nullptr, CLFFT_INVALID_COMMAND_QUEUE, "the queue is NULL");
  const auto ask = [&]<class T>(T, cl_command_queue_info key) {
    return opencl::query<T>("use the queue", clGetCommandQueueInfo, *queues, key);
  };
  demand(ask(cl_context{}, CL_QUEUE_CONTEXT) == state.context.get(), CLFFT_INVALID_CONTEXT,
         "the queue is not of the plan's context");
  return {*queues, ask(cl_device_id{}, CL_QUEUE_DEVICE)};
}

/// What was compiled before, if nothing has changed since.
Baked& baked_for(State& state, cl_device_id device) {
  const bool same_device = state.baked && state.baked->device().info().id == device;
  if (!same_device || state.baked->settings() != state.settings) {
    state.baked = std::make_unique<Baked>(
        same_device ? state.baked->device() : Device::wrap(state.context.get(), device),
        state.settings);
  }
  return *state.baked;
}

void prepare(State& state, const Target& target) {
  if (state.is_baked) return;
  settle(state.settings);
  // clFFT waits here, so a program may have left out a wait of its own.
  opencl::check(clFinish(target.queue), "finish the queued work");
}

Data data_of(const Side& side, const cl_mem* buffers, std::size_t offset) {
  demand(buffers != nullptr && buffers[0] != nullptr && (!side.planar() || buffers[1] != nullptr),
         CLFFT_INVALID_MEM_OBJECT, "an input or output buffer is NULL");
  return Data::planar(buffers[0], side.planar() ? buffers[1] : nullptr, offset);
}

std::size_t numbers_per_element(const Side& side) {
  return side.real() || side.planar() ? 1 : 2;
}

std::size_t output_offset(const State& state) {
  const Settings& settings = state.settings;
  if (!settings.in_place()) return state.output.offset;
  const std::size_t numbers = state.input.offset * numbers_per_element(settings.input);
  const std::size_t offset = numbers / numbers_per_element(settings.output);
  demand(numbers % numbers_per_element(settings.output) == 0 &&
             (state.output.offset == 0 || state.output.offset == offset),
         CLFFT_INVALID_ARG_VALUE, "in place, both sides must start at the same byte");
  return offset;
}

bool start_together(const Settings& settings, const Data& input, const Data& output) {
  return input.buffer == output.buffer && input.offset * numbers_per_element(settings.input) ==
                                              output.offset * numbers_per_element(settings.output);
}

void check_callback_range(const Settings& settings, const Side& side, std::size_t offset) {
  if (!side.callback) return;
  double last = offset + (std::max(1.0, 1.0 * settings.batch) - 1) * side.distance;
  for (std::size_t axis = 0; axis < settings.lengths.size(); ++axis) {
    const std::size_t n = settings.lengths[axis];
    const bool halved = axis == 0 && settings.real() && !side.real();
    last += (halved ? n / 2 : n - 1) * static_cast<double>(side.strides[axis]);
  }
  demand(last <= std::numeric_limits<cl_uint>::max(), CLFFT_NOTIMPLEMENTED,
         "a callback's offset has 32 bits, and this plan reaches further");
}

std::vector<Argument> user_data_of(const State& state) {
  std::vector<Argument> arguments;
  if (state.input.user_data) arguments.emplace_back(input_user_data, state.input.user_data);
  if (state.output.user_data) arguments.emplace_back(output_user_data, state.output.user_data);
  return arguments;
}

}  // namespace

clfftStatus clfftBakePlan(clfftPlanHandle plan, cl_uint queue_count, cl_command_queue* queues,
                          void(CL_CALLBACK* notify)(clfftPlanHandle, void*), void* user) {
  return with_plan(__func__, plan, [&](State& state) {
    demand(notify == nullptr && user == nullptr, CLFFT_NOTIMPLEMENTED,
           "baking cannot notify; pass NULL twice");
    const Target target = target_of(state, queue_count, queues);
    prepare(state, target);
    state.is_baked = false;
    baked_for(state, target.device).complete();
    state.is_baked = true;
  });
}

clfftStatus clfftGetTmpBufSize(clfftPlanHandle plan, size_t* bytes) {
  return with_plan(__func__, plan, [&](State& state) {
    demand(state.is_baked, CLFFT_INVALID_OPERATION, "the plan is not baked");
    *present(bytes) = baked_for(state, state.baked->device().info().id).complete();
  });
}

clfftStatus clfftEnqueueTransform(clfftPlanHandle plan, clfftDirection direction,
                                  cl_uint queue_count, cl_command_queue* queues, cl_uint wait_count,
                                  const cl_event* wait_for, cl_event* done, cl_mem* inputs,
                                  cl_mem* outputs, cl_mem scratch) {
  return with_plan(__func__, plan, [&](State& state) {
    const Settings& settings = state.settings;
    const Target target = target_of(state, queue_count, queues);
    demand(!state.is_baked || state.baked->device().info().id == target.device,
           CLFFT_DEVICE_MISMATCH, "the plan was baked for another device");
    demand(settings.real() || direction == CLFFT_FORWARD || direction == CLFFT_BACKWARD,
           CLFFT_INVALID_ARG_VALUE, "the direction is neither CLFFT_FORWARD nor CLFFT_BACKWARD");
    demand(wait_count == 0 || wait_for != nullptr, CLFFT_INVALID_EVENT_WAIT_LIST,
           "the wait list is NULL");
    prepare(state, target);

    const Data input = data_of(settings.input, inputs, state.input.offset);
    const Data output =
        data_of(settings.output, settings.in_place() ? inputs : outputs, output_offset(state));
    check_callback_range(settings, settings.input, input.offset);
    check_callback_range(settings, settings.output, output.offset);
    // Programs also give an out-of-place plan one buffer for both sides.
    const Plan& transform =
        baked_for(state, target.device)
            .plan(direction == CLFFT_FORWARD ? Direction::forward : Direction::inverse,
                  start_together(settings, input, output));
    state.is_baked = true;

    // A buffer sized for clFFT's own needs may be too small for Grism's.
    const bool scratch_serves = scratch != nullptr && transform.scratch_bytes() != 0 &&
                                opencl::size_of(scratch, "scratch") >= transform.scratch_bytes();
    try {
      transform.enqueue(target.queue, input, output,
                        {.arguments = user_data_of(state),
                         .scratch = scratch_serves ? scratch : nullptr,
                         .wait_for = {wait_for, wait_for + wait_count},
                         .done = done});
    } catch (const Error& error) {
      // The plan is sound by now, so a refusal is about the buffers.
      demand(error.kind() != Error::Kind::invalid_argument, CLFFT_INVALID_MEM_OBJECT, error.what());
      throw;
    }
  });
}
