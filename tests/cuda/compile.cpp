// These need NVRTC, but no GPU.
#include <gmock/gmock.h>

#include "codegen/kernel.hpp"
#include "cuda/compiler.hpp"
#include "plan/convolution.hpp"
#include "plan/devices.hpp"
#include "plan/transform.hpp"
#include "stages/compiler.hpp"
#include "subset.hpp"

namespace grism::cuda {
namespace {

using testing::HasSubstr;

class Nvrtc : public testing::Test {
 protected:
  void SetUp() override try {
    constexpr int newest_known = 13;
    compiler_.emplace(newest_known);
  } catch (const Error&) {
    GTEST_SKIP() << "NVRTC is not installed";
  }

  /// Returns the first line of the error, if there is one.
  std::string compile(const plan::Recipe& recipe, int architecture) const try {
    std::vector<codegen::KernelSource> sources;
    for (const plan::Chain& launch : recipe.schedule.launches())
      sources.push_back(codegen::generate(recipe.schedule, launch));
    if (const auto& reducer = recipe.schedule.reducer()) {
      sources.push_back(codegen::generate_combiner(*reducer, recipe.schedule.precision));
    }
    for (const codegen::KernelSource& source : sources) {
      EXPECT_THAT(compiler_->compile(source.text, architecture), testing::StartsWith("\177ELF"));
    }
    return {};
  } catch (const Error& error) {
    return stages::blame_stage(error, recipe.stage_labels).what();
  }
  std::string compile(const Problem& problem, int architecture = 90) {
    return compile(plan::Transform(problem).recipe(chooser_), architecture);
  }

  plan::Chooser chooser_{plan::ReferenceDevice::named("nvidia-h100").limits};

 private:
  std::optional<Compiler> compiler_;
};

const Problem eight = Problem::complex({8}).batch(3);

TEST_F(Nvrtc, CompilesEachKindOfKernelForThreeGenerations) {
  Stage stage = Stage{"all", "value *= gain * table[0] * given[0];\natomic_inc(counts);"}
                    .scalar("real_t", "gain")
                    .buffer("restrict real_t", "given")
                    .constant("float", "table", std::vector{1.0F});
  stage.parameters.push_back({Stage::Parameter::Kind::local, "uint", "counts", 4});
  Problem halves = Problem::complex({67}).batch(9).with(Precision::f64);
  halves.input.half = halves.output.half = halves.input.planar = true;
  using enum Reduction::Operation;
  for (const int architecture : {75, 80, 90}) {
    for (const Problem& problem :
         {halves, Problem::dct(2, {30}).batch(9).on_store(stage),
          Problem::real({12, 10}).on_spectrum(stage).batch(9).reduce({{0}, {sum, maximum}})}) {
      EXPECT_EQ(compile(problem, architecture), "");
    }
  }
  EXPECT_EQ(compile(Problem::complex({1 << 16}).batch(64)), "");
  EXPECT_EQ(compile(Problem::complex({4096, 4096})), "");
  const plan::Convolution blur({.shape = {20},
                                .kernel_shape = {5},
                                .mode = ConvolutionProblem::Mode::same,
                                .edge = ConvolutionProblem::Edge::reflect});
  EXPECT_EQ(compile(blur.recipes(chooser_).convolve, 90), "");
}

TEST_F(Nvrtc, CompilesTheSubsetForStages) {
  Problem problem = eight;
  for (const auto& [code, definitions] : subset)
    problem = problem.on_load({"", code, {}, definitions});
  for (const int architecture : {75, 80, 90}) EXPECT_EQ(compile(problem, architecture), "");
}

TEST_F(Nvrtc, WhatCouldMeanSomethingElseFailsAtItsLine) {
  const std::string cast = "#define CAST(T) (T)\n";
  for (const char* code : {"\nreturn CAST(float2)(1, 2);", "\nreturn (__typeof__(value))(1, 2);"}) {
    EXPECT_THAT(compile(eight.on_load({"odd", code, {}, cast})),
                AllOf(HasSubstr("load stage \"odd\", line 2"), HasSubstr("write_the_vector_type")));
  }
  for (const char* code : {"value.yx = value;", "return value > 0 ? value : -value;"}) {
    EXPECT_THAT(compile(eight.on_store({"odd", code})), HasSubstr("store stage \"odd\", line 1"));
  }
}

}  // namespace
}  // namespace grism::cuda
