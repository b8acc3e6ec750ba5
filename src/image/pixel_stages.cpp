#include "image/pixel_stages.hpp"

#include "fft/user_stages.hpp"
#include "support/fail.hpp"

namespace grism::image {
namespace {

using Kind = Stage::Parameter::Kind;

std::string declaration(const Stage::Parameter& parameter, const std::string& prefix = {}) {
  return fmt::format(
      fmt::runtime(parameter.kind == Kind::buffer ? ", global {}* {}{}" : ", {} {}{}"),
      parameter.type, prefix, parameter.name);
}

}  // namespace

PixelStages::PixelStages(const Conversion& conversion) {
  for (const bool at_load : {true, false}) {
    for (const Stage& stage : at_load ? conversion.on_load : conversion.on_store) {
      for (const plan::Parameter& parameter : checked_.enrol(stage, at_load)) {
        require(parameter.takes_argument(), "{}: a conversion has no local memory",
                checked_.labels().back());
        parameters_.push_back(parameter);
      }
      require(!stage.accesses_memory, "{}: in a conversion, only the formats access memory",
              checked_.labels().back());
      stages_.push_back({stage, at_load});
    }
  }
}

std::string PixelStages::source() const {
  std::string functions = "typedef long index_t;\n";
  std::string declared, passed, load_calls, store_calls;
  std::size_t parameters = 0;
  for (std::size_t i = 0; i < stages_.size(); ++i) {
    const auto& [stage, at_load] = stages_[i];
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
  return fft::build_with_stages(device, source, checked_.labels());
}

void PixelStages::bind(const opencl::Kernel& kernel, cl_uint first,
                       const std::vector<Argument>& given) const {
  fft::check_arguments(parameters_, given);
  for (const plan::Parameter& parameter : parameters_) {
    fft::set_argument(kernel, first++, parameter, given);
  }
}

}  // namespace grism::image
