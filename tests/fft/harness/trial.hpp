#pragma once

#include <string>
#include <variant>

#include "grism/convolution.hpp"
#include "plan/limits.hpp"

namespace grism::harness {

/// Limits to put in place of the device's own; 0 keeps one as it is.
struct Pretence {
  /// 1 gives the kernels that a GPU runs.
  std::size_t lanes = 0;
  /// For each lane, because a CPU's kernel holds that many transforms at once.
  std::size_t local_bytes = 0;
  std::size_t group_size = 0, narrow_span = 0, scratch_bytes = 0, chain_bytes = 0;
  std::size_t prefetch_bytes = 0;

  Limits on(const Device& device) const;
};

/// A problem, and the circumstances in which to run it.
struct Trial {
  std::variant<Problem, ConvolutionProblem> problem;
  Pretence pretence = {};
  /// Unused elements before each side.
  std::size_t input_margin = 0, output_margin = 0;
  /// Adds stages at load and at store that multiply by a weight chosen by `index`.
  bool weighted = false;

  Precision precision() const;
  bool has_half_output() const;
  Plan plan(const Device& device) const;
  /// Every field that is not at its default.
  std::string text() const;
};

struct Outcome {
  /// Relative L2.
  double error = 0;
  /// Empty if all was well.
  std::string failure = {};
  /// From `Plan::describe`.
  std::string passes = {};
};

/// Runs the trial on random data among NaN, and holds it to the contract: the result is accurate,
/// the input and everything around the output are unchanged, the bits do not depend on the
/// scratch buffer, and a NaN stays in its own batch member.
Outcome check(const Device& device, const Trial& trial);

}  // namespace grism::harness
