#pragma once

#include <functional>

#include "grism/device.hpp"
#include "plan/chooser.hpp"
#include "timing/case.hpp"

namespace grism::timing {

struct Tuned {
  /// Of one run, with the default plan and with the best that was found.
  double before_ms = 0, after_ms = 0;
  /// Plans that were timed, and those left out because they failed or gave another result.
  std::size_t tried = 0, rejected = 0;
  /// Every choice of the best plan.
  plan::Tuning answers;
  std::string passes;
};

/// Times the cost model's `breadth` best answers to each question that planning raises, one
/// question after another, and keeps those that are clearly faster.
Tuned tune(const Device& device, const Case& transform, std::size_t breadth,
           const std::function<void(const Tuned&)>& progress);

}  // namespace grism::timing
