#pragma once

#include <memory>
#include <mutex>

#include "baked.hpp"
#include "opencl/handle.hpp"

namespace grism::clfft {

/// What a handle stands for.
struct State {
  /// What may change between runs with no new kernels.
  struct Binding {
    std::size_t offset = 0;
    cl_mem user_data = nullptr;
  };

  opencl::Context context;
  Settings settings;
  Binding input = {}, output = {};
  /// Any setter clears this, as in clFFT.
  bool is_baked = false;
  /// Outlives `is_baked`, so that setting what was set before compiles nothing.
  std::unique_ptr<Baked> baked = {};
  std::mutex mutex = {};
};

clfftPlanHandle add_plan(std::shared_ptr<State> state);
/// The state lives on for the caller even if another thread destroys the plan.
std::shared_ptr<State> find_plan(clfftPlanHandle handle);
void remove_plan(clfftPlanHandle handle);
void remove_every_plan();

/// A whole C function that works on one plan, alone.
template <class Action>
clfftStatus with_plan(const char* function, clfftPlanHandle handle, Action action) noexcept {
  return guarded(function, [&] {
    const std::shared_ptr<State> state = find_plan(handle);
    const std::scoped_lock lock(state->mutex);
    action(*state);
  });
}

}  // namespace grism::clfft
