#include "plan/stages.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace grism::plan {
namespace {

using Source = Parameter::Source;
using Kind = Stage::Parameter::Kind;

bool is_word(std::string_view text, std::string_view also = {}) {
  return !text.empty() && (text[0] < '0' || text[0] > '9') &&
         std::ranges::all_of(lower_case(text), [&](char c) {
           return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '_' ||
                  also.find(c) != std::string_view::npos;
         });
}

bool among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

Parameter Stages::parameter(const Stage::Parameter& declared) {
  const std::string &label = labels_.back(), &name = declared.name;
  require(is_word(name), "{}: the parameter name \"{}\" is not an identifier", label, name);
  require(!name.starts_with("grism_") &&
              !among(name, {"value", "index", "offset", "buffer", "imaginary_buffer"}),
          "{}: the parameter name \"{}\" is taken; so are value, index, offset, buffer, "
          "imaginary_buffer and all that start with grism_",
          label, name);
  const bool scalar = declared.kind == Kind::scalar, local = declared.kind == Kind::local;
  require(scalar ? among(declared.type, {"int", "uint", "long", "ulong", "float", "double"})
                 : is_word(declared.type, " "),
          "{}: \"{}\" is not a type for the parameter \"{}\"{}", label, declared.type, name,
          scalar ? "; a scalar is int, uint, long, ulong, float or double" : "");
  require(!local || declared.bytes > 0, "{}: the local parameter \"{}\" has 0 bytes", label, name);
  const Stage::Parameter& first = declared_.try_emplace(name, declared).first->second;
  require(first.kind == declared.kind && first.type == declared.type,
          "{}: the parameter \"{}\" has another type in an earlier stage", label, name);
  // A pointer's own type may be one of the stage's, which the kernel comes too early to know.
  return {.source = scalar  ? Source::scalar
                    : local ? Source::local
                            : Source::buffer,
          .type = scalar ? declared.type : "uint4",
          .name = std::string(stage_prefix) + name,
          .bytes = declared.bytes};
}

std::vector<Parameter> Stages::enrol(const Stage& stage, bool loads) {
  labels_.push_back(fmt::format("{} stage \"{}\"", loads ? "load" : "store", stage.name));
  std::vector<Parameter> parameters;
  parameters.reserve(stage.parameters.size());
  for (const Stage::Parameter& declared : stage.parameters)
    parameters.push_back(parameter(declared));
  return parameters;
}

Layer Stages::layer(const Endpoint& endpoint, const Stage& stage) {
  const bool loads = endpoint.storage.source == Source::input, real = endpoint.storage.real;
  const std::size_t number = labels_.size();
  const Parameter origin = {loads ? Source::input_origin : Source::output_origin, "long",
                            loads ? "input_origin" : "output_origin"};
  Layer layer = {.name = stage.name.empty() ? "stage" : stage.name};
  std::string formal, actual, casts;
  if (stage.accesses_memory) {
    layer.parameters = endpoint.storage.buffers();
    for (const Parameter& buffer : layer.parameters) {
      formal += formal.empty() ? ", global void* buffer" : ", global void* imaginary_buffer";
      actual += ", (global void*)" + buffer.name;
    }
  }
  layer.parameters.push_back(origin);
  for (const Parameter& own : enrol(stage, loads)) {
    layer.parameters.push_back(own);
    actual += ", " + own.name;
  }
  for (const Stage::Parameter& declared : stage.parameters) {
    if (declared.kind == Kind::scalar) {
      formal += fmt::format(", {} {}", declared.type, declared.name);
      continue;
    }
    const char* space = declared.kind == Kind::local ? "local" : "global";
    formal += fmt::format(", {} void* grism_{}_given", space, declared.name);
    casts += fmt::format("{0} {1}* {2} = ({0} {1}*)grism_{2}_given; ", space, declared.type,
                         declared.name);
  }

  const char* type = real ? "real_t" : "real2_t";
  const bool returns = loads || !stage.accesses_memory;
  const std::string head =
      fmt::format("GRISM_INLINE {} grism_stage{}({} value, const long* index, long offset{})",
                  returns ? type : "void", number, type, formal);
  layer.declaration = head + ";";
  // Stages that share their definitions share one copy of them.
  definitions_.push_back(stage.definitions);
  if (!stage.definitions.empty()) {
    layer.definitions.push_back(
        fmt::format("\n#line 1 \"grism_definitions_{}\"\n{}\n\n",
                    std::ranges::find(definitions_, stage.definitions) - definitions_.begin(),
                    stage.definitions));
  }
  layer.definitions.push_back(fmt::format(
      "\n#line 1 \"grism_code_{0}\"\n{1} {{ {2}{{\n#line 1 \"grism_code_{0}\"\n{3}\n\n}} {4}}}\n",
      number, head, casts, stage.code, returns ? "return value; " : ""));

  std::vector<std::string> coordinates;
  for (std::size_t axis = 0; axis < endpoint.storage.strides.size(); ++axis) {
    if (axis != endpoint.added_axis) coordinates.push_back(fmt::format("x{}", axis));
  }
  const std::string given = !loads ? "value" : stage.accesses_memory ? "(real2_t)(0)" : "NEXT";
  const std::string index =
      fmt::format("const long index[] = {{{}}};\n", fmt::join(coordinates, ", "));
  const std::string call =
      fmt::format("grism_stage{}(({}){}, index, {} + ({}){})", number, given, real ? ".x" : "",
                  origin.name, endpoint.storage.offset(), actual);
  const std::string result = real ? fmt::format("(real2_t)({}, 0)", call) : call;
  layer.load = fmt::format("{}return {};", index, result);
  layer.store = returns ? fmt::format("{}value = {};\nNEXT;", index, result) : index + call + ";";
  return layer;
}

View Stages::view(const Endpoint& endpoint, const std::vector<Stage>& stages) {
  View view = endpoint.storage.view();
  if (endpoint.raw) view.layers.clear();
  const bool loads = endpoint.storage.source == Source::input;
  for (std::size_t i = 0; i < stages.size(); ++i) {
    const Stage& stage = stages[loads ? i : stages.size() - 1 - i];
    view.layers.push_back(layer(endpoint, stage));
    require(i == 0 || !stage.accesses_memory, "{} accesses memory, so it must come {}",
            labels_.back(), loads ? "first" : "last");
  }
  return view;
}

}  // namespace grism::plan
