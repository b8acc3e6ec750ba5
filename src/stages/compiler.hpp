#pragma once

#include <string>
#include <vector>

#include "grism/problem.hpp"

/// Users' stages, for transforms, conversions and direct convolutions alike.
namespace grism::stages {

/// Where a stage stands in its kernel.
struct Place {
  /// "load", "store" or "spectrum"
  std::string role;
  std::string value_type;
  /// Of the array that `index` counts in. Without it, there is no `grism_shape` or `grism_index`.
  Shape shape = {};
  /// A stage that accesses memory sees `imaginary_buffer` too.
  bool planar = false;
  bool has_offset = true;
};

/// A stage as an OpenCL C function.
struct Function {
  std::string name;
  /// With `real_t` and `real2_t` resolved in the types of scalars.
  std::vector<Stage::Parameter> parameters;
  std::string prototype;
  /// The stage's definitions, if it has any, and then the function. Stages that share their
  /// definitions give the same text, which a source must hold only once.
  std::vector<std::string> texts;
  /// Only a stage that does the store itself returns nothing.
  bool returns = true;

  /// A call from where `declaration` has declared the parameters and `index` is an array of
  /// `long`. A stage that accesses memory needs its `buffers`.
  std::string call(std::string_view value, std::string_view offset,
                   const std::vector<std::string>& buffers = {}) const;
};

/// Checks the stages of one plan or kernel against each other, and makes functions of them.
class Compiler {
 public:
  explicit Compiler(Precision precision = Precision::f32) : precision_(precision) {}

  Function compile(const Stage& stage, const Place& place);
  /// Such as `load stage "window"`, for each stage so far.
  const std::vector<std::string>& labels() const { return labels_; }

 private:
  Stage::Parameter checked(Stage::Parameter parameter);

  Precision precision_;
  std::vector<std::string> labels_, definitions_;
  std::vector<Stage::Parameter> declared_;
};

/// A parameter's name outside its stage, where the user's could clash with the kernel's own.
std::string outer_name(const Stage::Parameter& parameter);
/// Whether it is a buffer that nothing writes during a run.
bool is_restricted(const Stage::Parameter& parameter);
/// The parameter as a kernel declares it and passes it on. A buffer comes with an offset.
std::string declaration(const Stage::Parameter& parameter, bool of_kernel = false);
std::string passed(const Stage::Parameter& parameter);

/// If the compiler blamed a stage, the same error, but starting like `load stage "window", line 2`.
Error blame_stage(const Error& failed_build, const std::vector<std::string>& labels);

}  // namespace grism::stages
