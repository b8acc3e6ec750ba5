// Chains under load, on a device that has them. grism_sweep's set "chains" covers their shapes.
#include <thread>

#include "cuda/driver.hpp"
#include "fft/planning.hpp"
#include "fixtures.hpp"

namespace grism::harness {
namespace {

/// The test's device, with a queue or a stream of its own.
Device side_device() {
  if (!device().info().cuda) return Device::wrap(device().context(), device().info().id);
  const cuda::Driver& driver = cuda::Driver::get();
  cuda::Context context = nullptr;
  cuda::check(driver.retain_primary(&context, 0), "open the device");
  const cuda::InContext inside(context);
  cuda::Stream stream = nullptr;
  cuda::check(driver.create_stream(&stream, 1), "create a stream");
  return Device::wrap_cuda(stream);
}

// Runs alternate between two inputs, so whatever an earlier run left in the scratch or in a cache
// is wrong for this one. A stage checks every element of every run. It changes how a chain waits,
// so half of the threads have it in a plan of its own.
TEST(Chains, StayRightWhileManyQueuesShareTheDevice) {
  if (limits_of(device()).chain_bytes == 0) GTEST_SKIP() << "this device has no chains";
  const Stage check = Stage{"check",
                            "if (!(distance(value, expected[grism_index]) < bound)) {\n"
                            "  atomic_inc(wrong);\n}"}
                          .buffer("float2", "expected")
                          .buffer("uint", "wrong")
                          .scalar("float", "bound");
  std::vector<std::jthread> threads;
  for (const Problem& problem :
       {Problem::complex({1 << 16}).batch(75), Problem::complex({1 << 16}),
        Problem::complex({200, 300}).batch(81), Problem::complex({40, 400, 320})}) {
    const Plan checked(device(), problem.on_store(check)), plain(device(), problem);
    const Plan checker(device(),
                       Problem::complex({1}).batch(count_of(problem.shape)).on_store(check));
    for (const Plan& plan : {checked, plain}) {
      ASSERT_THAT(plan.describe(), testing::HasSubstr("share a launch"));
    }
    std::vector<std::pair<Buffer, Buffer>> pairs;
    for (const int seed : {1, 2}) {
      const Array input = random_floats(problem.shape, true, seed);
      pairs.emplace_back(to_device(input), to_device(transform(problem, input).array));
    }
    for (const bool apart : {false, true}) {
      threads.emplace_back([=, side = side_device()] {
        const Buffer output(side, plain.output_bytes()), copy(side, output.size());
        const Buffer wrong(side, std::vector<unsigned>(1));
        const auto run = [&](const Plan& plan, const Buffer& from, const Buffer& to,
                             const RunOptions& options) {
          side.info().cuda ? plan.launch(side.stream(), from, to, options)
                           : plan.enqueue(side.queue(), from, to, options);
        };
        for (int turn = 0; turn < 500; ++turn) {
          const auto& [input, expected] = pairs[turn % 2];
          const RunOptions options = {
              .arguments = {{"expected", expected}, {"wrong", wrong}, {"bound", 0.02}}};
          if (apart) run(plain, input, output, {});
          apart ? run(checker, output, copy, options) : run(checked, input, output, options);
        }
        EXPECT_EQ(wrong.read<unsigned>()[0], 0) << plain.describe();
      });
    }
  }
}

}  // namespace
}  // namespace grism::harness
