#include <fftw3.h>

#include <clocale>
#include <locale>

#include "fft/harness/side.hpp"
#include "fixtures.hpp"

namespace grism::harness {
namespace {

using testing::HasSubstr;

TEST(Transforms, PrimeLengthsGiveTheDft) {
  for (const std::size_t length : {17, 149, 449}) {
    EXPECT_TRUE(passes({Problem::complex({length})}));
    EXPECT_TRUE(passes({Problem::complex({length}), gpu_shaped}));
  }
}

TEST(Transforms, LengthOneIsACopy) {
  const Problem problem = Problem::complex({1}).batch(3);
  const Array input = random_floats(problem.shape);
  EXPECT_EQ(run(Plan(device(), problem), problem, input).values, input.values);
}

TEST(Transforms, OffsetsAreGivenAtEnqueue) {
  for (const std::size_t offset : {1, 8}) {
    EXPECT_TRUE(passes({Problem::complex({8}), {}, offset, 0}));
    EXPECT_TRUE(passes({Problem::complex({8}), {}, 0, offset}));
  }
}

TEST(Transforms, OneHalfOfABufferGoesToTheOther) {
  const Problem problem = Problem::complex({8});
  const Array input = random_floats({8});
  const Buffer buffer = to_device(input.resized({16}));
  Plan(device(), problem).enqueue(device().queue(), buffer, {buffer, 8});
  Array result = from_device(buffer, {16});
  EXPECT_EQ(result.resized({8}).values, input.values);
  result.values.erase(result.values.begin(), result.values.begin() + 8);
  EXPECT_LT(relative_error(result, transform(problem, input)), 5e-7);
}

TEST(Transforms, ComplexToRealKeepsItsInput) {
  EXPECT_TRUE(passes({Problem::real({12, 10}).inverse()}));
}

TEST(Transforms, RealRowsDoNotLeakIntoEachOther) {
  for (const std::size_t length : {8, 9}) {
    const Problem problem = Problem::real({length}).batch(2);
    const Plan plan(device(), problem);
    const auto second_row = [&](double first_row_factor) {
      Array input = random_floats(problem.shape, false);
      for (std::size_t i = 0; i < length; ++i) input.values[i] *= first_row_factor;
      const Array result = run(plan, problem, input);
      return std::vector(result.values.begin() + length / 2 + 1, result.values.end());
    };
    EXPECT_EQ(second_row(1e6), second_row(1));
    EXPECT_EQ(second_row(NAN), second_row(1));
  }
}

TEST(Transforms, TheFirstBinOfARealSignalIsRealByEveryMethod) {
  for (const std::size_t length : {127, 1649}) {
    EXPECT_TRUE(passes({Problem::real({length}).batch(2), gpu_shaped}));
  }
}

TEST(Transforms, AConstantLeavesTheOtherBinsExactlyZero) {
  const Problem problem = Problem::complex({3 * 5 * 7 * 13});
  Array constant(problem.shape);
  std::ranges::fill(constant.values, Complex(1, 3));
  const Array bins = run(Plan(device(), problem), problem, constant);
  EXPECT_EQ(bins.values[0], Complex(1365, 4095));
  EXPECT_EQ(std::ranges::count(bins.values, Complex()), 1364);
}

// The general reference would take gigabytes at this length.
TEST(Transforms, RealLengthTwoToThe25GivesTheDft) {
  constexpr std::size_t length = 1 << 25;
  std::vector<double> expected(length + 2);
  std::uint64_t state = 1;
  for (double *next = expected.data(), *end = next + length; next != end; ++next) {
    state = state * 6364136223846793005 + 1442695040888963407;
    *next = static_cast<std::int64_t>(state) >> 40;
  }
  const Buffer buffer(device(), std::vector<float>(expected.begin(), expected.end()));
  Problem problem = Problem::real({length});
  problem.in_place = true;
  Plan(device(), problem).enqueue(device().queue(), buffer, buffer);

  fftw_plan plan = fftw_plan_dft_r2c_1d(
      length, expected.data(), reinterpret_cast<fftw_complex*>(expected.data()), FFTW_ESTIMATE);
  fftw_execute(plan);
  fftw_destroy_plan(plan);
  const std::vector<float> actual = buffer.read<float>();
  double wrong = 0, whole = 0;
  for (std::size_t i = 0; i < length + 2; ++i) {
    const double right = expected[i], difference = actual[i] - right;
    wrong += difference * difference;
    whole += right * right;
  }
  EXPECT_LT(std::sqrt(wrong / whole), 5e-7);
}

TEST(Transforms, FitSixteenKibibytesAndGroupsOf64) {
  EXPECT_TRUE(
      passes({Problem::complex({4096}), {.lanes = 1, .local_bytes = 16384, .group_size = 64}}));
}

TEST(Transforms, InputWindowsMayOverlap) {
  Problem problem = Problem::complex({8}).batch(4);
  problem.input.strides = {2, 1};
  EXPECT_TRUE(passes({problem}));
}

TEST(Transforms, PaddingIsTheSameAsPaddingByHand) {
  Problem problem = Problem::complex({16, 20});
  problem.input_shape = {7, 9};
  EXPECT_TRUE(passes({problem}));
}

TEST(Transforms, OutputMayBeTransposed) {
  Problem problem = Problem::complex({16, 20});
  problem.output.strides = {1, 16};
  EXPECT_TRUE(passes({problem, gpu_shaped}));
}

// The reference could share a misreading with the library; these are SciPy 1.17's own results.
// SciPy 1.10 differs for the DSTs of types 2 and 3, which were not orthonormal there.
TEST(Transforms, TheReferenceDefinesDctAndDstAsSciPyDoes) {
  const std::vector<std::vector<Complex>> orthonormal = {
      {1.58578644, -2.82842712, 4.41421356}, {2.30940108, -2.82842712, 4.08248290},
      {1.20437816, -3.50513264, 4.03280528}, {0.69059892, -1.15470054, 5.30940108},
      {1.58578644, -2.82842712, 4.41421356}, {0.81649658, -2.82842712, 4.61880215},
      {1.88078607, -2.07025477, 4.70921320}, {3.00000000, -3.46410162, 3.00000000},
  };
  Array input({3});
  input.values = {1, -2, 5};
  for (int i = 0; i < 8; ++i) {
    const Problem problem =
        (i < 4 ? Problem::dct(i + 1, {3}) : Problem::dst(i - 3, {3})).with(Scaling::by_sqrt_n);
    Array scipy({3});
    scipy.values = orthonormal[i];
    EXPECT_LT(relative_error(scipy, transform(problem, input)), 1e-7) << i;
    EXPECT_LT(relative_error(input, transform(problem.inverse(), scipy)), 1e-7) << i;
  }
}

TEST(Transforms, EveryDctAndDstGivesSciPysResult) {
  for (int type = 1; type <= 4; ++type) {
    EXPECT_TRUE(passes({Problem::dct(type, {7U + type / 2}).batch(3).with(Scaling::by_sqrt_n)}));
    EXPECT_TRUE(passes({Problem::dst(type, {8U - type / 2}).batch(3).inverse(), gpu_shaped}));
  }
}

TEST(Transforms, ADecimalCommaLocaleChangesNothing) {
  Trial trial{Problem::complex({8192}).with(Scaling::by_sqrt_n)};
  const std::string usual_source = trial.plan(device()).source();
  setenv("LOCPATH", GRISM_LOCALE_DIR, 1);
  if (std::setlocale(LC_ALL, "de_DE") == nullptr) GTEST_SKIP() << "there is no German locale";
  std::locale::global(std::locale("de_DE"));
  const std::string source = trial.plan(device()).source();
  const testing::AssertionResult result = passes(trial);
  std::locale::global(std::locale::classic());
  EXPECT_TRUE(source == usual_source);
  EXPECT_TRUE(result);
}

TEST(Transforms, APlanShowsItsPassesAndItsSource) {
  const Plan plan(device(), Problem::complex({149}));
  EXPECT_THAT(plan.describe(), HasSubstr("149"));
  EXPECT_THAT(plan.source(), HasSubstr("kernel"));
}

}  // namespace
}  // namespace grism::harness
