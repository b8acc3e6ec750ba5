// The getters and setters.

#include <algorithm>

#include "opencl/status.hpp"
#include "registry.hpp"

using namespace grism::clfft;

namespace {

template <class Action>
clfftStatus get(const char* function, clfftPlanHandle plan, Action action) {
  return with_plan(function, plan, [&](const State& state) { action(state.settings); });
}

template <class Action>
clfftStatus set(const char* function, clfftPlanHandle plan, Action action) {
  return with_plan(function, plan, [&](State& state) {
    action(state.settings);
    state.is_baked = false;
  });
}

/// Like clFFT, this lets 0 through, which names nothing.
template <class Enum>
Enum below(Enum end, Enum value) {
  demand(value < end, CLFFT_INVALID_ARG_VALUE, "the value is none of its enumeration's");
  return value;
}

void write_sizes(const Sizes& sizes, clfftDim dim, size_t* values) {
  present(values);
  demand(axis_count(dim) <= sizes.size(), CLFFT_INVALID_ARG_INDEX, "the plan has fewer axes");
  std::copy_n(sizes.begin(), dim, values);
}

auto& scale_of(auto& settings, clfftDirection direction) {
  return below(ENDDIRECTION, direction) == CLFFT_FORWARD ? settings.forward_scale
                                                         : settings.backward_scale;
}

bool is_complex(clfftLayout layout) {
  return layout == CLFFT_COMPLEX_INTERLEAVED || layout == CLFFT_COMPLEX_PLANAR;
}

bool is_real_to_hermitian(clfftLayout from, clfftLayout to) {
  return from == CLFFT_REAL && (to == CLFFT_HERMITIAN_INTERLEAVED || to == CLFFT_HERMITIAN_PLANAR);
}

cl_ulong least_local_memory(cl_context context) {
  using grism::opencl::check, grism::opencl::query;
  constexpr std::string_view attempt = "query the context";
  std::vector<cl_device_id> devices(
      query<cl_uint>(attempt, clGetContextInfo, context, cl_context_info{CL_CONTEXT_NUM_DEVICES}));
  check(clGetContextInfo(context, CL_CONTEXT_DEVICES, devices.size() * sizeof(cl_device_id),
                         devices.data(), nullptr),
        attempt);
  cl_ulong least = 32768;
  for (cl_device_id device : devices) {
    least = std::min(least, query<cl_ulong>(attempt, clGetDeviceInfo, device,
                                            cl_device_info{CL_DEVICE_LOCAL_MEM_SIZE}));
  }
  return least;
}

}  // namespace

clfftStatus clfftGetPlanContext(clfftPlanHandle plan, cl_context* context) {
  return with_plan(__func__, plan,
                   [&](const State& state) { *present(context) = state.context.get(); });
}

// In no header, but clFFT exports it.
extern "C" clfftStatus clfftLocalMemSize(clfftPlanHandle plan, cl_ulong* bytes) {
  return with_plan(__func__, plan, [&](const State& state) {
    *present(bytes) = least_local_memory(state.context.get());
  });
}

clfftStatus clfftGetPlanPrecision(clfftPlanHandle plan, clfftPrecision* precision) {
  return get(__func__, plan,
             [&](const Settings& settings) { *present(precision) = settings.precision; });
}

clfftStatus clfftSetPlanPrecision(clfftPlanHandle plan, clfftPrecision precision) {
  return set(__func__, plan, [&](Settings& settings) {
    demand(below(ENDPRECISION, precision) < CLFFT_SINGLE_FAST, CLFFT_NOTIMPLEMENTED,
           "there are no FAST precisions; use CLFFT_SINGLE or CLFFT_DOUBLE");
    settings.precision = precision;
  });
}

clfftStatus clfftGetPlanScale(clfftPlanHandle plan, clfftDirection direction, cl_float* scale) {
  return get(__func__, plan,
             [&](const Settings& settings) { *present(scale) = scale_of(settings, direction); });
}

clfftStatus clfftSetPlanScale(clfftPlanHandle plan, clfftDirection direction, cl_float scale) {
  return set(__func__, plan, [&](Settings& settings) { scale_of(settings, direction) = scale; });
}

clfftStatus clfftGetPlanBatchSize(clfftPlanHandle plan, size_t* batch) {
  return get(__func__, plan, [&](const Settings& settings) { *present(batch) = settings.batch; });
}

clfftStatus clfftSetPlanBatchSize(clfftPlanHandle plan, size_t batch) {
  return set(__func__, plan, [&](Settings& settings) { settings.batch = batch; });
}

clfftStatus clfftGetPlanDim(clfftPlanHandle plan, clfftDim* dim, cl_uint* axes) {
  return get(__func__, plan, [&](const Settings& settings) {
    *present(dim) = static_cast<clfftDim>(settings.lengths.size());
    *present(axes) = settings.lengths.size();
  });
}

clfftStatus clfftSetPlanDim(clfftPlanHandle plan, clfftDim dim) {
  return set(__func__, plan, [&](Settings& settings) {
    for (Sizes* list : {&settings.lengths, &settings.input.strides, &settings.output.strides}) {
      list->resize(axis_count(dim));
    }
  });
}

clfftStatus clfftGetPlanLength(clfftPlanHandle plan, clfftDim dim, size_t* lengths) {
  return get(__func__, plan,
             [&](const Settings& settings) { write_sizes(settings.lengths, dim, lengths); });
}

clfftStatus clfftSetPlanLength(clfftPlanHandle plan, clfftDim dim, const size_t* lengths) {
  return set(__func__, plan, [&](Settings& settings) {
    settings.lengths = without_zeros(read_sizes(dim, lengths));
  });
}

clfftStatus clfftGetPlanInStride(clfftPlanHandle plan, clfftDim dim, size_t* strides) {
  return get(__func__, plan,
             [&](const Settings& settings) { write_sizes(settings.input.strides, dim, strides); });
}

clfftStatus clfftSetPlanInStride(clfftPlanHandle plan, clfftDim dim, size_t* strides) {
  return set(__func__, plan,
             [&](Settings& settings) { settings.input.strides = read_sizes(dim, strides); });
}

clfftStatus clfftGetPlanOutStride(clfftPlanHandle plan, clfftDim dim, size_t* strides) {
  return get(__func__, plan,
             [&](const Settings& settings) { write_sizes(settings.output.strides, dim, strides); });
}

clfftStatus clfftSetPlanOutStride(clfftPlanHandle plan, clfftDim dim, size_t* strides) {
  return set(__func__, plan,
             [&](Settings& settings) { settings.output.strides = read_sizes(dim, strides); });
}

clfftStatus clfftGetPlanDistance(clfftPlanHandle plan, size_t* input, size_t* output) {
  return get(__func__, plan, [&](const Settings& settings) {
    *present(input) = settings.input.distance;
    *present(output) = settings.output.distance;
  });
}

clfftStatus clfftSetPlanDistance(clfftPlanHandle plan, size_t input, size_t output) {
  return set(__func__, plan, [&](Settings& settings) {
    settings.input.distance = input;
    settings.output.distance = output;
  });
}

clfftStatus clfftGetLayout(clfftPlanHandle plan, clfftLayout* input, clfftLayout* output) {
  return get(__func__, plan, [&](const Settings& settings) {
    *present(input) = settings.input.layout;
    *present(output) = settings.output.layout;
  });
}

clfftStatus clfftSetLayout(clfftPlanHandle plan, clfftLayout input, clfftLayout output) {
  return set(__func__, plan, [&](Settings& settings) {
    below(ENDLAYOUT, std::max(input, output));
    demand((is_complex(input) && is_complex(output)) || is_real_to_hermitian(input, output) ||
               is_real_to_hermitian(output, input),
           CLFFT_NOTIMPLEMENTED, "the layouts must both be complex, or be real and Hermitian");
    settings.input.layout = input;
    settings.output.layout = output;
  });
}

clfftStatus clfftGetResultLocation(clfftPlanHandle plan, clfftResultLocation* location) {
  return get(__func__, plan,
             [&](const Settings& settings) { *present(location) = settings.location; });
}

clfftStatus clfftSetResultLocation(clfftPlanHandle plan, clfftResultLocation location) {
  return set(__func__, plan,
             [&](Settings& settings) { settings.location = below(ENDPLACE, location); });
}

clfftStatus clfftGetPlanTransposeResult(clfftPlanHandle plan, clfftResultTransposed* transposed) {
  return get(__func__, plan,
             [&](const Settings& settings) { *present(transposed) = settings.transposed; });
}

clfftStatus clfftSetPlanTransposeResult(clfftPlanHandle plan, clfftResultTransposed transposed) {
  return set(__func__, plan,
             [&](Settings& settings) { settings.transposed = below(ENDTRANSPOSED, transposed); });
}

clfftStatus clfftSetPlanCallback(clfftPlanHandle plan, const char* name, const char* source,
                                 int local_bytes, clfftCallbackType type, cl_mem* user_data,
                                 int user_data_count) {
  return with_plan(__func__, plan, [&](State& state) {
    demand(user_data_count <= 1, CLFFT_NOTIMPLEMENTED, "a callback takes one buffer of user data");
    demand(name != nullptr && source != nullptr, CLFFT_INVALID_ARG_VALUE,
           "the callback's name or source is NULL");
    demand(type == PRECALLBACK || type == POSTCALLBACK, CLFFT_INVALID_ARG_VALUE,
           "the callback's type is neither PRECALLBACK nor POSTCALLBACK");
    cl_mem data = user_data == nullptr ? nullptr : *user_data;
    (type == PRECALLBACK ? state.settings.input : state.settings.output).callback = {
        name, source, static_cast<std::size_t>(std::max(local_bytes, 0)), data != nullptr};
    (type == PRECALLBACK ? state.input : state.output).user_data = data;
  });
}

clfftStatus clfftSetPlanOffsetIn(clfftPlanHandle plan, size_t offset) {
  return with_plan(__func__, plan, [&](State& state) { state.input.offset = offset; });
}

clfftStatus clfftSetPlanOffsetOut(clfftPlanHandle plan, size_t offset) {
  return with_plan(__func__, plan, [&](State& state) { state.output.offset = offset; });
}
