#pragma once

#include <mutex>

#include "codegen/kernel.hpp"
#include "fft/scratch_pool.hpp"
#include "grism/plan.hpp"
#include "opencl/kernel.hpp"
#include "plan/endpoint.hpp"

namespace grism {

/// Hidden, or it would be exported along with the class that it is nested in.
struct [[gnu::visibility("hidden")]] Plan::State {
  struct Launch {
    codegen::KernelSource source;
    opencl::Kernel kernel;
    /// The arguments before this one are the same in every run.
    cl_uint first_run_argument = 0;
  };

  State(Device device, plan::Recipe recipe)
      : device(std::move(device)), recipe(std::move(recipe)) {}

  /// Runs the first `members` of the batch, and checks nothing.
  void enqueue(cl_command_queue queue, const Data& input, const Data& output,
               const RunOptions& options, std::size_t members) const;

  Device device;
  plan::Recipe recipe;
  std::vector<Launch> launches;
  /// Those that take an argument.
  std::vector<plan::Parameter> stage_parameters;
  /// All in one buffer, because each that a kernel takes adds to the time of a launch.
  opencl::Memory tables;
  opencl::Memory kept;

  /// Held from setting a kernel's arguments until it is enqueued.
  mutable std::mutex mutex;
  mutable fft::ScratchPool scratch;
};

}  // namespace grism
