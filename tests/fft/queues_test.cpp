#include <chrono>
#include <future>

#include "fixtures.hpp"
#include "opencl/status.hpp"

namespace grism::harness {
namespace {

using namespace std::chrono_literals;

cl_int status_of(cl_event event) {
  return opencl::query<cl_int>("query an event", clGetEventInfo, event,
                               cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});
}

/// In order and, where the device offers it, out of order.
std::vector<cl_command_queue_properties> queue_kinds() {
  const auto offered = opencl::query<cl_command_queue_properties>(
      "query a device", clGetDeviceInfo, device().info().id,
      cl_device_info{CL_DEVICE_QUEUE_PROPERTIES});
  if ((offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0) return {0};
  return {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
}

/// One plan of several passes that needs scratch memory.
class Queues : public testing::Test {
 protected:
  void SetUp() override { ASSERT_GT(plan.scratch_bytes(), 0); }

  struct Run {
    Array values;
    Buffer input, output;
  };
  Run prepare(std::uint64_t seed) const {
    const Array values = random_floats(problem.shape, false, seed);
    return {values, to_device(values, false), poisoned(plan.output_bytes())};
  }
  std::vector<Run> prepare_several(std::uint64_t first_seed, std::size_t count) const {
    std::vector<Run> runs;
    while (runs.size() < count) runs.push_back(prepare(first_seed + runs.size()));
    return runs;
  }
  double error_of(const Run& run) const {
    return relative_error(from_device(run.output, stored_output(problem)),
                          transform(problem, run.values));
  }

  Problem problem = Problem::real({512}).batch(24);
  Plan plan = Trial{problem, cramped}.plan(device());
};

TEST_F(Queues, EqualInputsGiveEqualBitsWhateverTheScratchHeld) {
  for (const cl_command_queue_properties properties : queue_kinds()) {
    const opencl::Queue queue = new_queue(properties);
    const Buffer scratch = poisoned(plan.scratch_bytes());
    const std::vector<Run> runs = {prepare(1), prepare(1), prepare(1), prepare(1)};
    for (const Run& run : runs)
      plan.enqueue(queue.get(), run.input, run.output, {.scratch = scratch});
    clFinish(queue.get());
    EXPECT_LT(error_of(runs[0]), 5e-7);
    for (const Run& run : runs) {
      EXPECT_TRUE(run.output.read<std::byte>() == runs[0].output.read<std::byte>());
    }
    EXPECT_EQ(runs[0].output.read<float>()[1], 0);
  }
}

TEST_F(Queues, RunsOnAnOutOfOrderQueueDoNotShareScratchAtOnce) {
  if (queue_kinds().size() == 1) GTEST_SKIP() << "this device has no out-of-order queues";
  const opencl::Queue queue = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const std::vector<Run> runs = prepare_several(0, 16);
  for (const Run& run : runs) plan.enqueue(queue.get(), run.input, run.output);
  clFinish(queue.get());
  for (const Run& run : runs) EXPECT_LT(error_of(run), 5e-7);
}

TEST_F(Queues, ThreadsShareOnePlan) {
  std::vector<std::future<double>> threads(4);
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    threads[thread] = std::async(std::launch::async, [this, thread] {
      const opencl::Queue own = new_queue();
      cl_command_queue queue = thread < 2 ? own.get() : device().queue();
      const std::vector<Run> runs = prepare_several(8 * thread, 8);
      for (const Run& run : runs) plan.enqueue(queue, run.input, run.output);
      clFinish(queue);
      double worst = 0;
      for (const Run& run : runs) worst = std::max(worst, error_of(run));
      return worst;
    });
  }
  for (std::future<double>& worst : threads) EXPECT_LT(worst.get(), 5e-7);
}

TEST_F(Queues, EnqueueReturnsAtOnceAndHonoursTheWaitList) {
  for (const cl_command_queue_properties properties : queue_kinds()) {
    const opencl::Queue queue = new_queue(properties), other_queue = new_queue();
    const opencl::Event gate(clCreateUserEvent(device().context(), nullptr));
    const Run held = prepare(1), free = prepare(2);
    const Buffer late_input = poisoned(held.input.size());
    cl_event done = nullptr;
    // The second run must not wait for the first, though the plan and its scratch are the same.
    auto enqueued = std::async(std::launch::async, [&] {
      plan.enqueue(queue.get(), late_input, held.output, {.wait_for = {gate.get()}, .done = &done});
      clFlush(queue.get());
      plan.enqueue(other_queue.get(), free.input, free.output);
      clFinish(other_queue.get());
    });
    const bool returned = enqueued.wait_for(60s) == std::future_status::ready;
    EXPECT_TRUE(returned && status_of(done) != CL_COMPLETE);
    late_input.write(held.input.read<std::byte>());
    clSetUserEventStatus(gate.get(), CL_COMPLETE);
    enqueued.get();
    const opencl::Event owner(done);
    ASSERT_EQ(clWaitForEvents(1, &done), CL_SUCCESS);
    EXPECT_LT(error_of(held), 5e-7);
    EXPECT_LT(error_of(free), 5e-7);
  }
}

TEST_F(Queues, APlanMayGoWhileItsRunIsPending) {
  const opencl::Event gate(clCreateUserEvent(device().context(), nullptr));
  const opencl::Queue queue = new_queue();
  const Run run = prepare(1);
  Trial{problem, cramped}.plan(device()).enqueue(queue.get(), run.input, run.output,
                                                 {.wait_for = {gate.get()}});
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  clFinish(queue.get());
  EXPECT_LT(error_of(run), 5e-7);
}

TEST_F(Queues, TwoEventsSpanAllThePasses) {
  const opencl::Queue queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
  const Run run = prepare(1);
  cl_event started = nullptr, done = nullptr;
  plan.enqueue(queue.get(), run.input, run.output, {.started = &started, .done = &done});
  const opencl::Event owners[] = {opencl::Event(started), opencl::Event(done)};
  ASSERT_EQ(clWaitForEvents(1, &done), CL_SUCCESS);
  const auto time = [](cl_event event, cl_profiling_info moment) {
    return opencl::query<cl_ulong>("read a time", clGetEventProfilingInfo, event, moment);
  };
  if (time(done, CL_PROFILING_COMMAND_END) < 10) GTEST_SKIP() << "this driver makes up its times";
  EXPECT_LE(time(started, CL_PROFILING_COMMAND_END), time(done, CL_PROFILING_COMMAND_START));
  EXPECT_LT(time(started, CL_PROFILING_COMMAND_START), time(done, CL_PROFILING_COMMAND_END));
  EXPECT_LT(error_of(run), 5e-7);
}

TEST_F(Queues, APlanOfOnePassGivesBothEvents) {
  const Problem small = Problem::complex({8});
  cl_event started = nullptr, done = nullptr;
  run(Plan(device(), small), small, random_floats({8}), {.started = &started, .done = &done});
  const opencl::Event owners[] = {opencl::Event(started), opencl::Event(done)};
  EXPECT_EQ(clWaitForEvents(1, &done), CL_SUCCESS);
  EXPECT_EQ(status_of(started), CL_COMPLETE);
}

TEST_F(Queues, WithTheCallersScratchNoMemoryIsTaken) {
  const Run run = prepare(1);
  const Buffer scratch = poisoned(plan.scratch_bytes());
  const std::size_t before = buffers_created();
  plan.enqueue(device().queue(), run.input, run.output, {.scratch = scratch});
  EXPECT_EQ(buffers_created(), before);
  EXPECT_LT(error_of(run), 5e-7);
}

TEST_F(Queues, RunsInARowShareOneScratchBuffer) {
  const Run run = prepare(1);
  const std::size_t before = buffers_created();
  for (int i = 0; i < 20; ++i) plan.enqueue(device().queue(), run.input, run.output);
  EXPECT_LE(buffers_created(), before + 1);
  EXPECT_LT(error_of(run), 5e-7);
}

TEST_F(Queues, TooLittleScratchIsRefused) {
  const Run run = prepare(1);
  const Buffer scratch = poisoned(plan.scratch_bytes() - 1);
  EXPECT_THAT(
      refusal([&] { plan.enqueue(device().queue(), run.input, run.output, {.scratch = scratch}); }),
      testing::AllOf(testing::HasSubstr("scratch"),
                     testing::HasSubstr(std::to_string(plan.scratch_bytes()))));
}

TEST(Planning, FiveThreadsPlanTheSameTransformAtOnce) {
  std::vector<std::future<testing::AssertionResult>> threads(5);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [] { return passes({Problem::complex({12})}); });
  }
  for (auto& thread : threads) EXPECT_TRUE(thread.get());
}

}  // namespace
}  // namespace grism::harness
