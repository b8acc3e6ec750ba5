// Makes each OpenCL call of a job fail in turn. The job must end in a clear error or the right
// answer, and hold on to nothing.

#include <cmath>
#include <map>

#include "grism/analyser.hpp"
#include "grism/convolution.hpp"
#include "image/support.hpp"
#include "opencl/status.hpp"

namespace grism::test {
namespace {

using Answer = std::vector<double>;
using testing::AllOf;
using testing::HasSubstr;

std::vector<float> random_floats(std::size_t count) {
  const Bytes bytes = random_bytes(count);
  return {bytes.begin(), bytes.end()};
}

cl_int usual_failure(const std::string& call) {
  return call == "clCreateBuffer"   ? CL_MEM_OBJECT_ALLOCATION_FAILURE
         : call == "clBuildProgram" ? CL_BUILD_PROGRAM_FAILURE
                                    : CL_OUT_OF_RESOURCES;
}

class EachCall : public WithStandIn {
 protected:
  /// After an error it tries the step again, as a caller might.
  template <class Step>
  auto twice(Step step) {
    try {
      return step();
    } catch (const Error& error) {
      messages_.emplace_back(error.what());
      return step();
    }
  }

  /// `job` gives no answer if it cannot go on. Only calls with `part` in their name fail.
  void fail_in_turn(const std::function<std::optional<Answer>()>& job, const char* part = "") {
    job();  // Fills the cache.
    standin::reset();
    const Answer right = job().value();
    std::map<std::string, int> counts;
    for (const std::string& call : standin::calls()) {
      const bool cannot_fail = call.starts_with("clRelease") || call.starts_with("clRetain");
      if (!cannot_fail && call.find(part) != std::string::npos) ++counts[call];
    }
    const int references = standin::references();
    std::size_t errors = 0;
    for (const auto& [call, count] : counts) {
      // Setting arguments is most of the calls, and all of them go through one function.
      const int step = call == "clSetKernelArg" && !long_tests() ? 7 : 1;
      for (int nth = 1; nth <= count; nth += step) {
        SCOPED_TRACE(call + " " + std::to_string(nth));
        messages_.clear();
        standin::reset({.faults = {{call, usual_failure(call), nth}}});
        const std::optional<Answer> answer = job();
        EXPECT_TRUE(answer ? *answer == right : !messages_.empty()) << "the answer is wrong";
        EXPECT_THAT(messages_,
                    testing::Each(AllOf(HasSubstr("cannot "),
                                        HasSubstr(opencl::status_name(usual_failure(call))))));
        ASSERT_EQ(standin::references(), references) << "something leaked";
        errors += messages_.empty() ? 0 : 1;
      }
    }
    EXPECT_GE(errors, 2);
  }

  Answer run(const Plan& plan) {
    const auto filled = [&](const std::vector<float>& values) {
      return twice([&] { return Buffer(device(), values); });
    };
    const Buffer input = filled(random_floats(plan.input_bytes() / sizeof(float)));
    const Buffer output = filled(std::vector(plan.output_bytes() / sizeof(float), NAN));
    twice([&] {
      cl_event started = nullptr, done = nullptr;
      plan.enqueue(device().queue(), input, output, {.started = &started, .done = &done});
      for (cl_event event : {started, done}) clReleaseEvent(event);
    });
    const std::vector values = twice([&] { return output.read<float>(); });
    return {values.begin(), values.end()};
  }

  /// Several passes, with scratch between them.
  Answer transform() {
    const Plan plan = twice([] { return Plan(device(), Problem::real({4, 4, 8}).inverse()); });
    EXPECT_GT(plan.scratch_bytes(), 0);
    return run(plan);
  }

  std::vector<std::string> messages_;
};

TEST_F(EachCall, OfOpeningADevice) {
  fail_in_turn(
      [&] {
        twice([] { return Device::wrap(Device::best().queue()); });
        return Answer();
      },
      "Create");
  fail_in_turn([&] {
    return Answer(1, twice([] { return Device::wrap(device().queue()); }).info().local_memory);
  });
}

TEST_F(EachCall, OfATransform) {
  fail_in_turn([&] { return transform(); });
}

TEST_F(EachCall, OfCompilingWithoutACache) {
  const char* usual = std::getenv("XDG_CACHE_HOME");
  const std::string restored = usual != nullptr ? usual : "";
  setenv("XDG_CACHE_HOME", "/dev/null", 1);
  fail_in_turn([&] { return transform(); }, "Program");
  setenv("XDG_CACHE_HOME", restored.c_str(), 1);
}

TEST_F(EachCall, OfAConvolution) {
  fail_in_turn([&] {
    const Buffer kernel = twice([] { return Buffer(device(), random_floats(3)); });
    return run(twice([&] { return plan_convolution(device(), {{14}, {3}}, kernel); }));
  });
}

// The caller here ignores errors, and must still never be given a spectrum with a part missing.
TEST_F(EachCall, OfASpectrum) {
  const std::vector samples = random_floats(2 * 100);
  const std::span bytes = std::as_bytes(std::span(samples));
  fail_in_turn([&]() -> std::optional<Answer> {
    Analyser analyser =
        twice([] { return Analyser(device(), {.fft_size = 16, .waterfall_rows = 4}); });
    std::optional<Spectrum> result;
    for (const std::span piece : {bytes.first(403), bytes.subspan(403)}) {
      for (const bool pushing : {true, false}) {
        try {
          result.reset();
          pushing ? analyser.push(piece) : void(result = analyser.result());
        } catch (const Error& error) {
          messages_.emplace_back(error.what());
        }
      }
    }
    if (!result) return std::nullopt;
    Answer all = result->mean;
    all.insert(all.end(), result->waterfall.power.begin(), result->waterfall.power.end());
    all.insert(all.end(), result->density.hits.begin(), result->density.hits.end());
    return all;
  });
}

}  // namespace
}  // namespace grism::test
