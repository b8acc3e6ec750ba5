// The benchmark's schedules on each built-in model, so that a change of the planner shows in review
// without a GPU. To record one: GRISM_RECORD=1 ctest --preset default -R plan
#include <gmock/gmock.h>

#include <cstdlib>

#include "codegen/kernel.hpp"
#include "devices.hpp"
#include "plan/transform.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "timing/case.hpp"

namespace grism::plan {
namespace {

const std::filesystem::path project = GRISM_SOURCE_DIR;

Schedule schedule_on(const char* device, const Problem& problem) {
  Chooser chooser(ReferenceDevice::named(device).limits);
  return Transform(problem).recipe(chooser).schedule;
}

std::string source_of(const Pass& pass) {
  return codegen::generate({.passes = {pass}}, {0, 1}).text;
}

TEST(Schedules, OfTheBenchmarkAreAsRecorded) {
  const std::string list = read_file(project / "bench/fft-cases.txt").value();
  for (const ReferenceDevice& device : ReferenceDevice::all()) {
    std::string text;
    for (const timing::Case& listed : timing::parse_cases(list)) {
      const Problem problem = listed.filling(512 << 20).problem();
      text += fmt::format("{}\n{}\n", listed.name(), schedule_on(device.name, problem).describe());
    }
    const auto record = project / "tests/plan/record" / (std::string(device.name) + ".txt");
    if (std::getenv("GRISM_RECORD") != nullptr) write_file(record, text);
    EXPECT_EQ(text, read_file(record).value_or("")) << record;
  }
}

TEST(Passes, ThatAreEqualHaveEqualKernels) {
  const auto first_pass = [](const Problem& problem) {
    return schedule_on("nvidia-h100", problem).passes.front();
  };
  const Problem problem = Problem::complex({1000}).batch(70'000);
  const Pass pass = first_pass(problem);
  EXPECT_TRUE(pass == first_pass(problem));
  EXPECT_EQ(source_of(pass), source_of(first_pass(problem)));
  for (const Problem& other : {problem.inverse(), problem.on_load({"", "value *= 2;"})}) {
    EXPECT_FALSE(pass == first_pass(other));
  }
  Pass backwards = pass;
  backwards.backwards = true;
  EXPECT_FALSE(pass == backwards);
  EXPECT_NE(source_of(pass), source_of(backwards));
}

TEST(Passes, FetchALargeInputEarlyOnHopperAlone) {
  const Problem large = Problem::complex({4096, 4096});
  const std::vector<Pass> passes = schedule_on("nvidia-h100", large).passes;
  EXPECT_THAT(source_of(passes.at(0)), testing::HasSubstr("prefetch.global"));
  EXPECT_EQ(passes.at(1).in.layers[0].caching, Caching::widened);
  for (const Schedule& other : {schedule_on("amd-mi210", large),
                                schedule_on("nvidia-h100", Problem::complex({1024, 1024}))}) {
    for (const Pass& pass : other.passes) {
      EXPECT_EQ(pass.prefetch_distance, 0);
      EXPECT_EQ(pass.in.layers[0].caching, Caching::usual);
    }
  }
}

// Otherwise a group would wait for one that starts after it, perhaps for ever.
TEST(Chains, ReuseAPlaceInTheRingOnlyAfterItsLastPassHasStarted) {
  std::size_t rings = 0;
  for (const timing::Case& drawn : timing::random_cases(80, 1)) {
    const Schedule schedule = schedule_on("nvidia-h100", drawn.filling(512 << 20).problem());
    if (schedule.chains.empty() || schedule.chains[0].ring == 0) continue;
    const Chain& chain = schedule.chains[0];
    const std::size_t steps = chain.steps_a_chunk;
    EXPECT_GE(chain.lag, steps) << drawn.name();
    EXPECT_GE(chain.ring * steps, (chain.length() - 1) * chain.lag + steps) << drawn.name();
    ++rings;
  }
  EXPECT_GT(rings, 10);
}

TEST(Chains, WithARingTakeALongBatchInOneLaunch) {
  const Schedule schedule = schedule_on("nvidia-h100", Problem::complex({1 << 16}).batch(5000));
  EXPECT_EQ(schedule.slice, 5000);
  EXPECT_LT(schedule.scratch_bytes(), 32 << 20);
}

TEST(Kernels, WithARestrictedStageBufferDoNotStartEarly) {
  for (const std::string type : {"float", "restrict float"}) {
    const Stage stage = Stage{"", "value *= gain[0];"}.buffer(type, "gain");
    const Schedule schedule = schedule_on("nvidia-h100", Problem::complex({64}).on_load(stage));
    EXPECT_EQ(codegen::generate(schedule, {0, 1}).starts_early, type == "float");
  }
}

TEST(Kernels, HaveACommentForEachSweepAndNoIdleArithmetic) {
  const Problem problem = Problem::real({1080, 1920}).batch(8);
  for (const Pass& pass : schedule_on("nvidia-h100", problem).passes) {
    const std::string text = source_of(pass);
    const std::size_t sweeps = pass.tile.sweeps.size();
    EXPECT_THAT(text, testing::HasSubstr(fmt::format("// Sweep {0} of {0}: ", sweeps)));
    EXPECT_THAT(text, Not(testing::ContainsRegex("[*/] 1[ ,;)]|[ (]0 \\+ |\\+ 0[],;)]")));
  }
}

}  // namespace
}  // namespace grism::plan
