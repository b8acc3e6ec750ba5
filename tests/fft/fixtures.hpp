#pragma once

#include <gmock/gmock.h>

#include "fft/harness/reference.hpp"
#include "fft/harness/trial.hpp"
#include "opencl/handle.hpp"

namespace grism::harness {

const Device& device();
opencl::Queue new_queue(cl_command_queue_properties properties = 0);

/// Kernels as a GPU runs them, and limits at which 64 points already take several passes.
inline constexpr Pretence gpu_shaped = {.lanes = 1};
inline constexpr Pretence cramped = {.lanes = 1, .local_bytes = 256, .group_size = 8};

/// Holds the trial to the whole contract; see `check`.
testing::AssertionResult passes(const Trial& trial);

/// Packed single precision, to and from the device.
Buffer to_device(const Array& array, bool complex = true);
Array from_device(const Buffer& buffer, const Shape& shape, bool complex = true);
Buffer poisoned(std::size_t bytes);
/// Random numbers that single precision holds exactly.
Array random_floats(const Shape& shape, bool complex = true, std::uint64_t seed = 1);

/// Runs a packed single-precision plan for `problem` into a poisoned buffer.
Array run(const Plan& plan, const Problem& problem, const Array& input,
          const RunOptions& options = {});

/// The message of the `Error` that `action` throws. Another kind, or none, fails the test.
std::string refusal(const std::function<void()>& action,
                    Error::Kind kind = Error::Kind::invalid_argument);

/// What the driver seems to say of built kernels; 0 leaves its own answer.
struct KernelReport {
  std::size_t group_size = 0;
  /// This many of the next kernels take more local memory than there is.
  int overflows = 0;
};
KernelReport& kernel_report();

/// How many buffers this process has created.
std::size_t buffers_created();

}  // namespace grism::harness
