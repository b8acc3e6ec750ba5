#include "stages/compiler.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>

#include "stages/barriers.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"
#include "support/tokens.hpp"

namespace grism::stages {
namespace {

using Kind = Stage::Parameter::Kind;

/// The compiler's log names these files, with the stage's number after them.
constexpr std::string_view code_file = "grism_code_", definitions_file = "grism_definitions_";

bool is_name(std::string_view text) {
  const std::vector<Token> tokens = tokens_of(text);
  return tokens.size() == 1 && tokens[0].kind == Token::Kind::name;
}

/// Such as "unsigned int".
bool is_type(std::string text) {
  std::ranges::replace(text, ' ', '_');
  return is_name(text);
}

bool among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// Before a buffer's type, it promises that nothing writes the buffer during a run. A GPU may then
/// start all its loads at once, where it would otherwise wait for each, between stores.
constexpr std::string_view restrict_prefix = "restrict ";

const char* address_space(const Stage::Parameter& parameter) {
  if (parameter.kind == Kind::local) return "local";
  return parameter.kind == Kind::constant || is_restricted(parameter) ? "global const" : "global";
}

/// Declared only where they are used, because a batch's length in the source would give each
/// batch size a kernel of its own.
std::string shape_and_index(const Stage& stage, const Shape& shape) {
  const auto uses = [&](std::string_view name) {
    return !shape.empty() && (contains(stage.code, name) || contains(stage.definitions, name));
  };
  std::string text, index = "index[0]";
  if (uses("grism_shape")) {
    text += fmt::format("  const long grism_shape[] = {{{}}};\n", fmt::join(shape, ", "));
  }
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    index = fmt::format("({}) * {} + index[{}]", index, shape[axis], axis);
  }
  if (uses("grism_index")) text += fmt::format("  const long grism_index = {};\n", index);
  return text;
}

}  // namespace

std::string outer_name(const Stage::Parameter& parameter) {
  return "user_" + parameter.name;
}

// A pointer's own type may be one of the stage's, which the kernel comes too early to know.
bool is_restricted(const Stage::Parameter& parameter) {
  return parameter.kind == Kind::buffer && parameter.type.starts_with(restrict_prefix);
}

std::string declaration(const Stage::Parameter& parameter, bool of_kernel) {
  const std::string name = outer_name(parameter);
  if (parameter.kind == Kind::scalar) return fmt::format("{} {}", parameter.type, name);
  if (parameter.kind == Kind::local) return "local uint4* " + name;
  // Oclgrind cannot run a function with `restrict` pointers once it is inlined.
  const char* read_only = of_kernel ? "const char* restrict" : "const char*";
  return fmt::format("global {1} {0}, long start_of_{0}", name,
                     is_restricted(parameter) ? read_only : "char*");
}

std::string passed(const Stage::Parameter& parameter) {
  const std::string name = outer_name(parameter);
  return parameter.kind == Kind::buffer ? fmt::format("{0}, start_of_{0}", name) : name;
}

std::string Function::call(std::string_view value, std::string_view offset,
                           const std::vector<std::string>& buffers) const {
  std::string text = fmt::format("{}({}, index, {}", name, value, offset);
  for (const std::string& buffer : buffers) text += ", (global void*)" + buffer;
  for (const Stage::Parameter& parameter : parameters) {
    text += ", " + outer_name(parameter);
    if (parameter.kind == Kind::buffer) text += " + start_of_" + outer_name(parameter);
  }
  return text + ")";
}

Stage::Parameter Compiler::checked(Stage::Parameter parameter) {
  const std::string &label = labels_.back(), &name = parameter.name;
  require(is_name(name), "{}: the parameter name \"{}\" is not an identifier", label, name);
  require(!name.starts_with("grism_") &&
              !among(name, {"value", "index", "offset", "buffer", "imaginary_buffer"}),
          "{}: the parameter name \"{}\" is taken; so are value, index, offset, buffer, "
          "imaginary_buffer and all that start with grism_",
          label, name);
  std::string& type = parameter.type;
  if (parameter.kind == Kind::scalar) {
    const std::string real = precision_ == Precision::f32 ? "float" : "double";
    if (among(type, {"real_t", "real2_t"})) type = type == "real_t" ? real : real + "2";
    require(among(type, {"int", "uint", "long", "ulong", "float", "double", "float2", "double2"}),
            "{}: \"{}\" is not a type for the parameter \"{}\"; a scalar is int, uint, long, "
            "ulong, float, double, float2, double2, real_t or real2_t",
            label, type, name);
  }
  require(is_type(type), "{}: \"{}\" is not a type for the parameter \"{}\"", label, type, name);
  require(parameter.kind != Kind::local || parameter.bytes > 0,
          "{}: the local parameter \"{}\" has 0 bytes", label, name);
  const bool constant = parameter.kind == Kind::constant;
  require(!constant || (parameter.contents && parameter.bytes > 0),
          "{}: the constant \"{}\" is empty", label, name);

  const auto earlier = std::ranges::find(declared_, name, &Stage::Parameter::name);
  if (earlier == declared_.end()) return declared_.emplace_back(parameter);
  require(earlier->kind == parameter.kind && earlier->type == type,
          "{}: the parameter \"{}\" has another type in an earlier stage", label, name);
  require(!constant || (earlier->bytes == parameter.bytes &&
                        std::memcmp(earlier->contents.get(), parameter.contents.get(),
                                    parameter.bytes) == 0),
          "{}: the constant \"{}\" has other contents in an earlier stage", label, name);
  return parameter;
}

Function Compiler::compile(const Stage& stage, const Place& place) {
  const std::size_t number = labels_.size();
  labels_.push_back(fmt::format("{} stage \"{}\"", place.role, stage.name));
  const std::string_view barrier = barrier_in(stage.code, stage.definitions);
  require(barrier.empty(),
          "{} calls {}, which all of a group's work-items must reach together, but a stage runs "
          "only on those that have an element",
          labels_.back(), barrier);

  Function function = {.name = fmt::format("grism_stage{}", number),
                       .returns = place.role != "store" || !stage.accesses_memory};
  std::string formal, locals = shape_and_index(stage, place.shape);
  if (stage.accesses_memory) formal += ", global void* buffer";
  if (stage.accesses_memory && place.planar) formal += ", global void* imaginary_buffer";
  for (const Stage::Parameter& declared : stage.parameters) {
    const Stage::Parameter& parameter = function.parameters.emplace_back(checked(declared));
    if (parameter.kind == Kind::scalar) {
      formal += fmt::format(", {} {}", parameter.type, parameter.name);
      continue;
    }
    formal += fmt::format(", {} void* grism_{}_given", address_space(parameter), parameter.name);
    locals +=
        fmt::format("  {0} {1}* {2} = ({0} {1}*)grism_{2}_given;\n", address_space(parameter),
                    parameter.type.substr(is_restricted(parameter) ? restrict_prefix.size() : 0),
                    parameter.name);
  }
  const std::string head = fmt::format(
      "static inline __attribute__((always_inline)) {} {}({} value, const long* index, long {}{})",
      function.returns ? place.value_type : "void", function.name, place.value_type,
      place.has_offset ? "offset" : "grism_no_offset", formal);
  function.prototype = head + ";";

  definitions_.push_back(stage.definitions);
  if (!stage.definitions.empty()) {
    const auto first_user = std::ranges::find(definitions_, stage.definitions);
    function.texts.push_back(fmt::format("\n#line 1 \"{}{}\"\n{}\n\n", definitions_file,
                                         first_user - definitions_.begin(), stage.definitions));
  }
  // The inner block lets the code declare names that the parameters have too, and leave out its
  // last semicolon.
  function.texts.push_back(fmt::format(
      "\n#line 1 \"{0}{1}\"\n{2} {{\n{3}  {{\n#line 1 \"{0}{1}\"\n{4}\n\n  ;}}\n{5}}}\n", code_file,
      number, head, locals, stage.code, function.returns ? "  return value;\n" : ""));
  return function;
}

Error blame_stage(const Error& failed_build, const std::vector<std::string>& labels) {
  std::istringstream lines(failed_build.what());
  for (std::string line; std::getline(lines, line);) {
    if (!contains(line, "error")) continue;
    for (const std::string_view file : {code_file, definitions_file}) {
      const std::size_t at = line.find(file);
      if (at == std::string::npos) continue;
      std::istringstream place(line.substr(at + file.size()));
      std::size_t stage = 0, row = 0;
      char separator = 0;
      if (!(place >> stage >> separator >> row) || stage >= labels.size()) continue;
      // Compilers put "error:" before the place or after it.
      const std::size_t after = line.find("error: ", at), colon = line.find(": ", at);
      const std::string cause = after != std::string::npos   ? line.substr(after + 7)
                                : colon != std::string::npos ? line.substr(colon + 2)
                                                             : line;
      return {
          failed_build.kind(),
          fmt::format("{}, {}line {}: {}\n{}", labels[stage],
                      file == code_file ? "" : "definitions, ", row, cause, failed_build.what()),
          failed_build.status()};
    }
  }
  return failed_build;
}

}  // namespace grism::stages
