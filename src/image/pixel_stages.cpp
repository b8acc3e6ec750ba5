#include "image/pixel_stages.hpp"

#include <algorithm>

#include "opencl/memory.hpp"
#include "plan/stages.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace grism::image {
namespace {

using Kind = Stage::Parameter::Kind;

std::string declaration(const Stage::Parameter& parameter, const std::string& prefix = {}) {
  return fmt::format(
      fmt::runtime(parameter.kind == Kind::buffer ? ", global {}* {}{}" : ", {} {}{}"),
      parameter.type, prefix, parameter.name);
}

void bind_scalar(const opencl::Kernel& kernel, cl_uint index, const Stage::Parameter& parameter,
                 const Argument& argument) {
  const auto* whole = std::get_if<std::int64_t>(&argument.value);
  const auto* real = std::get_if<double>(&argument.value);
  const bool floating = parameter.type == "float" || parameter.type == "double";
  require(whole != nullptr || (floating && real != nullptr), "the argument \"{}\" must be a {}",
          parameter.name, floating ? "number" : "whole number");
  const auto set = [&]<class T>(T) {
    const T value = whole != nullptr ? static_cast<T>(*whole) : static_cast<T>(*real);
    kernel.set(index, sizeof value, &value);
  };
  if (parameter.type == "float") return set(float{});
  if (parameter.type == "double") return set(double{});
  if (parameter.type.ends_with("long")) return set(std::int64_t{});
  set(std::int32_t{});
}

}  // namespace

PixelStages::PixelStages(const Conversion& conversion) {
  for (const bool at_load : {true, false}) {
    for (const Stage& stage : at_load ? conversion.on_load : conversion.on_store) {
      const std::string label =
          fmt::format("{} stage \"{}\"", at_load ? "load" : "store", stage.name);
      require(!stage.accesses_memory, "{}: in a conversion, only the formats access memory", label);
      for (const Stage::Parameter& parameter : stage.parameters) {
        require(parameter.kind != Kind::local, "{}: a conversion has no local memory", label);
        require(parameter.kind == Kind::buffer ||
                    contains(" int uint long ulong float double ", ' ' + parameter.type + ' '),
                "{}: the scalar \"{}\" must be an int, uint, long, ulong, float or double", label,
                parameter.name);
        parameters_.push_back(parameter);
      }
      stages_.push_back({stage, at_load, label});
    }
  }
}

std::string PixelStages::source() const {
  std::string functions = "typedef long index_t;\n";
  std::string declared, passed, load_calls, store_calls;
  std::size_t parameters = 0;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const auto& [stage, at_load, label] = stages_[i];
    std::string own_declared, own_passed;
    for (const Stage::Parameter& parameter : stage.parameters) {
      // Outside the stage, the caller's names could clash with the kernel's own.
      const std::string prefix = fmt::format("argument_{}_", parameters++);
      own_declared += declaration(parameter);
      declared += declaration(parameter, prefix);
      own_passed += ", " + prefix + parameter.name;
    }
    passed += own_passed;
    functions += fmt::format(
        "#line 1 \"grism_definitions_{0}\"\n{1}\n"
        "static inline {2} grism_stage_{0}({2} value, const index_t* index{3}) {{\n"
        "#line 1 \"grism_code_{0}\"\n{4}\n;return value;\n}}\n",
        i, stage.definitions, at_load ? "uint4" : "float4", own_declared, stage.code);
    (at_load ? load_calls : store_calls) +=
        fmt::format(" value = grism_stage_{}(value, index{});", i, own_passed);
  }
  return fmt::format(
      "{}#line 1 \"grism\"\n#define STAGE_PARAMETERS {}\n#define STAGE_ARGUMENTS {}\n"
      "#define LOAD_STAGES {}\n#define STORE_STAGES {}\n",
      functions, declared, passed, load_calls, store_calls);
}

opencl::Program PixelStages::build(const Device& device, const std::string& source) const {
  try {
    return opencl::build(device, source);
  } catch (const Error& error) {
    std::vector<std::string> labels(stages_.size());
    std::ranges::transform(stages_, labels.begin(), &Placed::label);
    const auto mistake = plan::stage_mistake(error.what(), labels);
    if (!mistake) throw;
    throw Error(error.kind(), fmt::format("{}\n{}", *mistake, error.what()), error.status());
  }
}

void PixelStages::bind(const opencl::Kernel& kernel, cl_uint first,
                       const std::vector<Argument>& given) const {
  for (const Argument& argument : given) {
    require(std::ranges::count(parameters_, argument.name, &Stage::Parameter::name) != 0,
            "no stage has a parameter named \"{}\"", argument.name);
  }
  for (const Stage::Parameter& parameter : parameters_) {
    const auto argument = std::ranges::find(given, parameter.name, &Argument::name);
    require(argument != given.end(), "a stage needs a value for \"{}\"", parameter.name);
    if (parameter.kind == Kind::scalar) {
      bind_scalar(kernel, first++, parameter, *argument);
      continue;
    }
    const cl_mem* buffer = std::get_if<cl_mem>(&argument->value);
    require(buffer != nullptr, "the argument \"{}\" must be a buffer", parameter.name);
    const std::size_t bytes = opencl::size_of(*buffer, parameter.name);
    require(bytes >= parameter.bytes, "the buffer \"{}\" holds {} bytes, but its stage needs {}",
            parameter.name, bytes, parameter.bytes);
    kernel.set(first++, sizeof(cl_mem), buffer);
  }
}

}  // namespace grism::image
