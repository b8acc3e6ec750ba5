// These need a CUDA device. With GRISM_DEVICE=cuda:0, grism_sweep and most of test_fft use it too.
#include <gmock/gmock.h>

#include <dlfcn.h>

#include <thread>

#include "cuda/driver.hpp"
#include "cuda/runtime.hpp"
#include "fft/harness/reference.hpp"
#include "fft/harness/side.hpp"
#include "grism/analyser.hpp"
#include "subset.hpp"

namespace grism::cuda {
namespace {

using harness::Array;
using testing::HasSubstr;

std::string refusal(const std::function<void()>& action) try {
  action();
  return "nothing was thrown";
} catch (const Error& error) {
  return error.what();
}

TEST(WithoutCuda, AskingForItSaysWhatIsMissing) {
  EXPECT_THAT(refusal([] { Device::select("cuda:first"); }), HasSubstr("cuda:0"));
  const Device opencl = Device::select("cpu");
  const Plan plan(opencl, Problem::complex({8}));
  float number = 0;
  EXPECT_THAT(refusal([&] { plan.enqueue(&number, Buffer(opencl, 64)); }),
              HasSubstr("CUDA pointer"));
  EXPECT_THAT(refusal([&] { plan.launch(nullptr, &number, &number); }), HasSubstr("call enqueue"));
  if (!Device::list_cuda().empty()) return;
  EXPECT_THAT(refusal([] { Device::select("CUDA:0"); }), HasSubstr("driver"));
}

class Cuda : public testing::Test {
 protected:
  void SetUp() override {
    if (Device::list_cuda().empty()) GTEST_SKIP() << "there is no CUDA device";
    device_ = Device::cuda();
    Context context = nullptr;
    check(Driver::get().retain_primary(&context, 0), "open the device");
    current_.emplace(context);
  }

  static std::vector<std::complex<float>> floats(const Array& array) {
    return {array.values.begin(), array.values.end()};
  }
  Buffer poisoned(std::size_t bytes) const {
    return {*device_, std::vector(bytes, std::byte{0xFF})};
  }
  static double error(const Buffer& output, const harness::Expected& expected) {
    Array result(expected.array.shape);
    std::ranges::copy(output.read<std::complex<float>>(), result.values.begin());
    return harness::relative_error(result, expected);
  }
  static std::shared_ptr<CUstream_st> new_stream() {
    Stream stream = nullptr;
    check(Driver::get().create_stream(&stream, 1), "create a stream");
    return {stream, Driver::get().destroy_stream};
  }
  /// A function of the driver's that Grism itself has no use for.
  template <class... Values>
  static void call(const char* name, Values... values) {
    void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    check(reinterpret_cast<Status (*)(Values...)>(function)(values...), name);
  }

  /// It takes two passes and scratch, and on Hopper they form a chain.
  const Problem problem_ = Problem::complex({1 << 17}).batch(40);
  std::optional<Device> device_;

 private:
  std::optional<InContext> current_;
};

TEST_F(Cuda, StagesMeanWhatTheyDoOnOpenCl) {
  const Problem eight = Problem::complex({8}).batch(50);
  const auto input = floats(Array::random(eight.shape, true, 1));
  for (const auto& [code, definitions] : subset) {
    std::vector<std::vector<float>> results;
    for (const Device& device : {Device::select("cpu"), *device_}) {
      const Buffer output(device, std::vector<float>(2 * input.size(), NAN));
      Plan(device, eight.on_load({"", code, {}, definitions}))
          .enqueue(Buffer(device, input), output);
      results.push_back(output.read<float>());
    }
    EXPECT_THAT(results[1], testing::Pointwise(testing::FloatNear(1e-4), results[0])) << code;
  }
}

TEST_F(Cuda, ThreadsAndStreamsShareAPlan) {
  const Plan plan(*device_, problem_);
  ASSERT_GT(plan.scratch_bytes(), 0);
  std::vector<std::jthread> threads;
  for (const int seed : {1, 2, 3}) {
    const Array input = Array::random(problem_.shape, true, seed);
    threads.emplace_back([&, stream = new_stream(), from = Buffer(*device_, floats(input)),
                          to = poisoned(plan.output_bytes()),
                          expected = harness::transform(problem_, input)] {
      for (int i = 0; i < 2000; ++i) plan.launch(stream.get(), from.pointer(), to.pointer());
      Device::wrap_cuda(stream.get()).finish();
      EXPECT_LT(error(to, expected), 5e-7);
    });
  }
}

TEST_F(Cuda, ARunFollowsWhatIsPendingInItsStreamAndOutlivesItsPlan) {
  const auto stream = new_stream();
  const Device side = Device::wrap_cuda(stream.get());
  const Array input = Array::random(problem_.shape, true, 1);
  const Buffer from(side, floats(input)), between = poisoned(from.size()),
                                          to = poisoned(from.size());
  {
    const Plan forward(side, problem_), inverse(side, problem_.inverse().with(Scaling::by_n));
    for (int i = 0; i < 200; ++i) inverse.enqueue(to, between);
    forward.enqueue(from, between);
    inverse.enqueue(between, to);
  }
  side.finish();
  EXPECT_LT(error(to, {input, input.root_mean_square()}), 1e-6);
}

TEST_F(Cuda, ARunWaitsForAKernelThatLetsItStartEarly) {
  if (architecture(0) < 90) GTEST_SKIP() << "this card starts no kernel early";
  const Device& device = *device_;
  const runtime::Runtime& runtime = *device.state().runtime;
  const auto late_copy = runtime.compile(device, R"(
    kernel void late_copy(global const float* from, global float* to, uint count) {
      asm volatile("griddepcontrol.launch_dependents;");
      for (int i = 0; i < 200; ++i) asm volatile("nanosleep.u32 1000;" : : : "memory");
      for (uint i = get_global_id(0); i < count; i += 1024) to[i] = from[i];
    })",
                                         "late_copy", 0);
  const auto launcher = runtime.launcher(device, 0);
  for (const Shape& shape : {Shape{1024}, Shape{1009}, Shape{1 << 16}, Shape{96, 100}}) {
    // With a type, a stage takes its values from the input too.
    for (const std::string type : {"", "float2", "restrict float2"}) {
      const Problem plain = Problem::complex(shape);
      const Stage stage = Stage{"", "value = same[grism_index];"}.buffer(type, "same");
      const Plan plan(device, type.empty() ? plain : plain.on_load(stage));
      const Buffer from = poisoned(plan.input_bytes()), to = poisoned(plan.output_bytes());
      const Buffer scratch = poisoned(plan.scratch_bytes() + 16);
      RunOptions options = {.cuda_scratch = scratch.pointer()};
      if (!type.empty()) options.arguments = {{"same", from}};
      for (const int seed : {1, 2, 3}) {
        const Array input = Array::random(shape, true, seed);
        const Buffer source(device, floats(input));
        using runtime::Value;
        const runtime::Launch copy = {late_copy.get(),
                                      4,
                                      256,
                                      {Value::of(source.pointer()), Value::of(from.pointer()),
                                       Value::of(static_cast<unsigned>(from.size() / 4))}};
        launcher->enqueue(device.stream(), {&copy, 1}, {});
        plan.enqueue(from, to, options);
        EXPECT_LT(error(to, harness::transform(plain, input)), 5e-7) << plan.describe();
      }
    }
  }
}

TEST_F(Cuda, ARunWithTheCallersScratchIsCapturedInAGraph) {
  const auto stream = new_stream();
  const Plan plan(*device_, problem_);
  const Buffer from = poisoned(plan.input_bytes()), to = poisoned(plan.output_bytes());
  const Buffer scratch = poisoned(plan.scratch_bytes());
  void *graph = nullptr, *runnable = nullptr;
  call("cuStreamBeginCapture_v2", stream.get(), 0);
  plan.launch(stream.get(), from, to, {.cuda_scratch = scratch.pointer()});
  call("cuStreamEndCapture", stream.get(), &graph);
  call("cuGraphInstantiateWithFlags", &runnable, graph, std::uint64_t{0});
  for (const int seed : {1, 2}) {
    const Array input = Array::random(problem_.shape, true, seed);
    from.write(std::as_bytes(std::span<const std::complex<float>>(floats(input))));
    call("cuGraphLaunch", runnable, stream.get());
    check(Driver::get().finish_stream(stream.get()), "finish");
    EXPECT_LT(error(to, harness::transform(problem_, input)), 5e-7);
  }
  call("cuGraphExecDestroy", runnable);
  call("cuGraphDestroy", graph);
}

TEST_F(Cuda, WrongMemoryIsRefusedBeforeAnythingRuns) {
  const Plan plan(*device_, Problem::complex({64}));
  const Buffer whole = poisoned(1024), small = poisoned(256);
  char* const start = static_cast<char*>(whole.pointer());
  std::vector<float> host(128);
  const auto refused = [&](const Data& input, const Data& output) {
    return refusal([&] { plan.enqueue(input, output); });
  };
  EXPECT_THAT(refused(host.data(), whole), HasSubstr("host's"));
  EXPECT_THAT(refused(whole, small), HasSubstr("holds 256 bytes"));
  EXPECT_THAT(refused(start + 4, start + 512), HasSubstr("multiple"));
  EXPECT_THAT(refused(start, start + 256), HasSubstr("overlap"));
  EXPECT_THAT(refused(Buffer(Device::select("cpu"), 512), whole), HasSubstr("OpenCL buffer"));
  EXPECT_THAT(refusal([&] { Analyser(*device_, {}); }), HasSubstr("needs OpenCL"));
  EXPECT_THAT(whole.read<unsigned char>(), testing::Each(0xFF));
}

}  // namespace
}  // namespace grism::cuda
