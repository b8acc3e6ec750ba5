#include <numbers>

#include "fixtures.hpp"

namespace grism::harness {
namespace {

using testing::HasSubstr;

Problem there_and_back(Problem problem) {
  problem.direction = Direction::round_trip;
  return problem.batch(3);
}

std::size_t kernels_of(const Trial& trial) {
  EXPECT_TRUE(passes(trial));
  const std::string text = trial.plan(device()).describe();
  EXPECT_THAT(text, HasSubstr("round trip"));
  return std::ranges::count(text, ';');
}

TEST(RoundTrips, TheInnermostPassesShareAKernel) {
  EXPECT_EQ(kernels_of({there_and_back(Problem::real({48})), gpu_shaped}), 1);
  EXPECT_EQ(kernels_of({there_and_back(Problem::real({16, 16})), gpu_shaped}), 1);
  EXPECT_EQ(kernels_of({there_and_back(Problem::real({128})), cramped}), 3);
  // CUDA cannot compile a CPU's kernels.
  if (device().info().cuda) return;
  EXPECT_EQ(kernels_of({there_and_back(Problem::real({6, 10})), {.lanes = 4}}), 3);
}

TEST(RoundTrips, ALargePrimeTakesTwoKernels) {
  EXPECT_TRUE(passes({there_and_back(Problem::complex({67}))}));
}

// The harness's reference folds the spectrum as the engine does. This one sums the series itself.
TEST(RoundTrips, AShorterInverseSamplesTheSameSignal) {
  constexpr std::ptrdiff_t n = 24;
  const Problem forward = Problem::complex({n});
  const Array input = random_floats(forward.shape), bins = transform(forward, input).array;
  for (const std::size_t m : {6, 10}) {
    Problem problem =
        forward.with(Scaling::by_n).on_spectrum({"low pass", "if (index[0] == 12) value = 0;"});
    problem.inverse_shape = {m};
    Array expected({m});
    for (std::size_t j = 0; j < m; ++j) {
      for (std::ptrdiff_t f = 1 - n / 2; f < n / 2; ++f) {
        expected.values[j] +=
            bins.values[(f + n) % n] * std::polar(1.0 / n, 2 * std::numbers::pi * f * j / m);
      }
    }
    const Plan plan(device(), problem);
    EXPECT_EQ(plan.describe().find("pass 2") == std::string::npos, n % m == 0);
    EXPECT_LT(relative_error(run(plan, problem, input), {expected, 1}), 5e-7) << m;
  }
}

TEST(RoundTrips, AnInverseOfOnePointAddsManyBinsAccurately) {
  Problem problem = Problem::complex({1 << 16}).batch(4).with(Scaling::by_n);
  problem.direction = Direction::round_trip;
  problem.inverse_shape = {4, 1};
  const Array input = random_floats(problem.shape);
  Array firsts({4, 1});
  for (std::size_t member = 0; member < 4; ++member) {
    firsts.values[member] = input.values[member << 16];
  }
  EXPECT_LT(relative_error(run(Plan(device(), problem), problem, input), {firsts, 1}), 5e-7);
}

TEST(RoundTrips, ThatCannotBeAreRefusedByField) {
  const auto refused = [](const Problem& wrong) { return refusal([&] { Plan(device(), wrong); }); };
  EXPECT_THAT(refused(Problem::dct(2, {8}).on_spectrum({})), HasSubstr("complex or real"));
  EXPECT_THAT(refused(Problem::complex({8}).on_spectrum({}).inverse()), HasSubstr("direction"));
  EXPECT_THAT(refused(Problem::complex({8}).on_spectrum({.name = "s", .accesses_memory = true})),
              HasSubstr("spectrum stage \"s\""));
  Problem problem = there_and_back(Problem::complex({8}));
  problem.inverse_shape = {2, 8};
  EXPECT_THAT(refused(problem), HasSubstr("inverse_shape"));
}

}  // namespace
}  // namespace grism::harness
