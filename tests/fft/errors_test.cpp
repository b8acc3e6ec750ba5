#include "fft/planning.hpp"
#include "fixtures.hpp"

namespace grism::harness {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// The message for a batch of 4 transforms of 8 points after `spoil`, which may take no memory.
std::string refusal_after(const std::function<void(Problem&)>& spoil) {
  Problem problem = Problem::complex({8}).batch(4);
  const std::size_t before = buffers_created();
  std::string message = refusal([&] {
    spoil(problem);
    const Plan plan(device(), problem);
  });
  EXPECT_EQ(buffers_created(), before) << message;
  return message;
}

#define EXPECT_NAMED(field, change) \
  EXPECT_THAT(refusal_after([](Problem& problem) { change; }), HasSubstr(field))

TEST(ImpossibleProblems, ABadShapeIsNamed) {
  EXPECT_NAMED("shape", problem.shape[1] = 0);
  EXPECT_NAMED("shape", problem.shape[0] = 0);
  EXPECT_NAMED("shape", problem = Problem::complex({}));
  EXPECT_NAMED("shape", problem = Problem::dct(1, {1}));
  EXPECT_NAMED("type", problem = Problem::dct(5, {8}));
}

TEST(ImpossibleProblems, BadAxesAreNamed) {
  EXPECT_NAMED("axes", problem.axes[0] = 2);
  EXPECT_NAMED("axes", problem.axes.push_back(1));
  EXPECT_NAMED("axes", problem.axes.clear(); problem.kind = Problem::Kind::real);
}

TEST(ImpossibleProblems, SizesThatOverflowAreNamed) {
  EXPECT_NAMED("shape", problem.shape.assign(2, std::size_t{1} << 32));
  EXPECT_NAMED("shape", problem.shape[0] = std::size_t{1} << 59);
  EXPECT_NAMED("shape", problem.shape[1] = SIZE_MAX);
  EXPECT_NAMED("strides", problem.input.strides = std::vector({PTRDIFF_MAX / 2, 1L}));
  EXPECT_NAMED("strides", problem.output.strides = std::vector({PTRDIFF_MIN, 1L}));
}

TEST(ImpossibleProblems, OverlappingOutputsAreNamed) {
  EXPECT_NAMED("strides", problem.output.strides = std::vector({7L, 1L}));
  EXPECT_NAMED("strides", problem.output.strides = std::vector({0L, 1L}));
  EXPECT_NAMED("strides", problem.output.strides = std::vector({-7L, 1L}));
  EXPECT_NAMED("strides", problem.output.strides = std::vector({3L, 2L}));
}

TEST(ImpossibleProblems, ABadLayoutIsNamed) {
  EXPECT_NAMED("strides", problem.input.strides.push_back(1));
  EXPECT_NAMED("planar", problem.kind = Problem::Kind::real; problem.input.planar = true);
  EXPECT_NAMED("input_shape", problem.input_shape = Shape({4, 9}));
  EXPECT_NAMED("input_shape", problem.input_shape.push_back(4));
  EXPECT_NAMED("output_shape", problem.output_shape = Shape({4, 0}));
}

TEST(ImpossibleProblems, DoublePrecisionNeedsADeviceThatHasIt) {
  Limits limits = limits_of(device());
  limits.fp64 = false;
  const Problem problem = Problem::complex({8}).with(Precision::f64);
  EXPECT_THAT(refusal([&] { make_plan(device(), problem, limits); }, Error::Kind::unsupported),
              HasSubstr("double"));
}

TEST(ImpossibleProblems, ALengthBeyondTheDevicesMemoryIsRefusedAtOnce) {
  EXPECT_THROW(Plan(device(), Problem::complex({(std::size_t{1} << 45) + 59})), Error);
}

class BadBuffers : public testing::Test {
 protected:
  std::string refused(const Data& input, const Data& output) const {
    return refusal([&] { plan.enqueue(device().queue(), input, output); });
  }
  void TearDown() override {
    EXPECT_THAT(output.read<std::byte>(), testing::Each(std::byte{0xFF}));
  }

  Plan plan{device(), Problem::complex({8})};
  Buffer input = to_device(random_floats({8})), output = poisoned(64);
};

TEST_F(BadBuffers, ASmallOneIsRefusedWithBothSizes) {
  EXPECT_THAT(refused(poisoned(56), output),
              AllOf(HasSubstr("input"), HasSubstr("56"), HasSubstr("64")));
  EXPECT_THAT(refused(input, poisoned(63)),
              AllOf(HasSubstr("output"), HasSubstr("63"), HasSubstr("64")));
}

TEST_F(BadBuffers, TheOffsetCounts) {
  EXPECT_THAT(refused(input, {output, 1}), HasSubstr("output"));
  EXPECT_THAT(refused({input, SIZE_MAX / 8 + 1}, output), HasSubstr("input"));
  EXPECT_THAT(refused({input, SIZE_MAX}, output), HasSubstr("input"));
}

TEST_F(BadBuffers, NegativeStridesNeedAnOffset) {
  Problem backwards = Problem::complex({8});
  backwards.input.strides = {-1};
  plan = Plan(device(), backwards);
  EXPECT_THAT(refused({input, 6}, output), HasSubstr("offset"));
}

TEST_F(BadBuffers, AMissingOneIsNamed) {
  EXPECT_THAT(refused(cl_mem{}, output), HasSubstr("input"));
  EXPECT_THAT(refused(input, cl_mem{}), HasSubstr("output"));
}

TEST_F(BadBuffers, PlanarDataNeedsAPlanarLayoutAndTheReverse) {
  EXPECT_THAT(refused(Data::planar(input, input), output), HasSubstr("planar"));
  Problem planar = Problem::complex({8});
  planar.output.planar = true;
  plan = Plan(device(), planar);
  EXPECT_THAT(refused(input, output), testing::ContainsRegex("planar|imaginary"));
  EXPECT_THAT(refused(input, Data::planar(output, poisoned(28))), HasSubstr("28"));
}

TEST_F(BadBuffers, AnOutOfPlacePlanRefusesOverlappingRanges) {
  output = poisoned(128);
  EXPECT_THAT(refused(output, output), HasSubstr("in_place"));
  EXPECT_THAT(refused({output, 7}, output), HasSubstr("in_place"));
}

}  // namespace
}  // namespace grism::harness
