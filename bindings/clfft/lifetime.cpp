// The functions that start and end the library and its plans.

#include "opencl/status.hpp"
#include "registry.hpp"

using namespace grism::clfft;

namespace {

std::shared_ptr<State> new_state(cl_context context) {
  demand(context != nullptr, CLFFT_INVALID_CONTEXT, "the context is NULL");
  auto state = std::make_shared<State>();
  grism::opencl::check(clRetainContext(context), "use the context");
  state->context.reset(context);
  return state;
}

Settings default_settings(const Sizes& lengths) {
  Side packed{.distance = 1};
  for (const std::size_t length : lengths) {
    packed.strides.push_back(packed.distance);
    packed.distance *= length;
  }
  return {.lengths = lengths,
          .backward_scale = 1.0 / packed.distance,
          .input = packed,
          .output = packed};
}

}  // namespace

clfftStatus clfftInitSetupData(clfftSetupData* data) {
  return guarded(__func__, [&] {
    *present(data) = {clfftVersionMajor, clfftVersionMinor, clfftVersionPatch, 0};
  });
}

clfftStatus clfftSetup(const clfftSetupData* data) {
  if (data != nullptr) dumps_programs = (data->debugFlags & CLFFT_DUMP_PROGRAMS) != 0;
  return CLFFT_SUCCESS;
}

clfftStatus clfftTeardown() {
  return guarded(__func__, remove_every_plan);
}

clfftStatus clfftGetVersion(cl_uint* major, cl_uint* minor, cl_uint* patch) {
  return guarded(__func__, [&] {
    *present(major) = clfftVersionMajor;
    *present(minor) = clfftVersionMinor;
    *present(patch) = clfftVersionPatch;
  });
}

clfftStatus clfftCreateDefaultPlan(clfftPlanHandle* plan, cl_context context, clfftDim dim,
                                   const size_t* lengths) {
  return guarded(__func__, [&] {
    present(plan);
    const Settings settings = default_settings(without_zeros(read_sizes(dim, lengths)));
    const std::shared_ptr<State> state = new_state(context);
    state->settings = settings;
    *plan = add_plan(state);
  });
}

clfftStatus clfftCopyPlan(clfftPlanHandle* copy, cl_context context, clfftPlanHandle plan) {
  return with_plan(__func__, plan, [&](const State& original) {
    present(copy);
    without_zeros(original.settings.lengths);
    const std::shared_ptr<State> state = new_state(context);
    state->settings = original.settings;
    state->settings.input.callback.reset();
    state->settings.output.callback.reset();
    state->input.offset = original.input.offset;
    state->output.offset = original.output.offset;
    *copy = add_plan(state);
  });
}

clfftStatus clfftDestroyPlan(clfftPlanHandle* plan) {
  return guarded(__func__, [&] {
    remove_plan(*present(plan));
    *plan = 0;
  });
}
