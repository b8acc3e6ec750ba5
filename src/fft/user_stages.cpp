#include "fft/user_stages.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <sstream>
#include <utility>

#include "opencl/memory.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace grism::fft {
namespace {

using Source = plan::Parameter::Source;

std::optional<std::string> stage_mistake(std::string_view log,
                                         const std::vector<std::string>& labels) {
  std::istringstream lines{std::string(log)};
  for (std::string line; std::getline(lines, line);) {
    if (!contains(line, "error")) continue;
    for (const std::string_view file : {"grism_code_", "grism_definitions_"}) {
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
      return fmt::format("{}, {}line {}: {}", labels[stage],
                         file == "grism_code_" ? "" : "definitions, ", row, cause);
    }
  }
  return {};
}

std::string_view users_name(const plan::Parameter& parameter) {
  return std::string_view(parameter.name).substr(plan::stage_prefix.size());
}

/// An argument in the form that its kernel takes.
struct StageValue {
  std::size_t bytes = 0;
  std::array<std::byte, 8> value = {};
};

template <class T>
StageValue value_of(T number) {
  StageValue result = {sizeof(T)};
  std::memcpy(result.value.data(), &number, result.bytes);
  return result;
}

template <class T>
StageValue integer_of(std::int64_t number, const plan::Parameter& parameter) {
  require(std::in_range<T>(number), "the argument \"{}\" is {}, which does not fit its type, {}",
          users_name(parameter), number, parameter.type);
  return value_of(static_cast<T>(number));
}

StageValue stage_value(const plan::Parameter& parameter, const std::vector<Argument>& arguments) {
  const std::string_view name = users_name(parameter), type = parameter.type;
  const auto argument = std::ranges::find(arguments, name, &Argument::name);
  require(argument != arguments.end(), "a stage takes \"{}\", but no argument has that name", name);
  const auto* buffer = std::get_if<cl_mem>(&argument->value);
  require((parameter.source == Source::buffer) == (buffer != nullptr),
          "the argument \"{}\" must be a {}", name, buffer != nullptr ? "number" : "buffer");
  if (buffer != nullptr) return value_of(*buffer);

  const auto* integer = std::get_if<std::int64_t>(&argument->value);
  if (type == "float" || type == "double") {
    const double number =
        integer != nullptr ? static_cast<double>(*integer) : std::get<double>(argument->value);
    return type == "float" ? value_of(static_cast<float>(number)) : value_of(number);
  }
  require(integer != nullptr, "the argument \"{}\" must be a whole number, as its type is {}", name,
          type);
  if (type == "int") return integer_of<cl_int>(*integer, parameter);
  if (type == "uint") return integer_of<cl_uint>(*integer, parameter);
  return value_of(*integer);
}

}  // namespace

opencl::Program build_with_stages(const Device& device, const std::string& source,
                                  const std::vector<std::string>& labels) {
  try {
    return opencl::build(device, source);
  } catch (const Error& error) {
    const auto mistake = stage_mistake(error.what(), labels);
    if (!mistake) throw;
    throw Error(error.kind(), fmt::format("{}\n{}", *mistake, error.what()), error.status());
  }
}

void check_arguments(std::span<const plan::Parameter> parameters,
                     const std::vector<Argument>& arguments) {
  for (const Argument& argument : arguments) {
    require(std::ranges::count(arguments, argument.name, &Argument::name) == 1,
            "the argument \"{}\" is given twice", argument.name);
    require(std::ranges::count(parameters, argument.name, users_name) != 0,
            "no stage takes the argument \"{}\"", argument.name);
  }
  for (const plan::Parameter& parameter : parameters) {
    stage_value(parameter, arguments);
    if (parameter.bytes == 0 || parameter.source != Source::buffer) continue;
    const std::string_view name = users_name(parameter);
    const std::size_t size = opencl::size_of(
        std::get<cl_mem>(std::ranges::find(arguments, name, &Argument::name)->value), name);
    require(size >= parameter.bytes, "the buffer \"{}\" holds {} bytes, but its stage needs {}",
            name, size, parameter.bytes);
  }
}

void set_argument(const opencl::Kernel& kernel, cl_uint index, const plan::Parameter& parameter,
                  const std::vector<Argument>& arguments) {
  const StageValue value = stage_value(parameter, arguments);
  kernel.set(index, value.bytes, value.value.data());
}

}  // namespace grism::fft
