#include "fft/run_checks.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "opencl/memory.hpp"
#include "support/fail.hpp"

namespace grism::fft {
namespace {

using Source = plan::Parameter::Source;

std::string_view users_name(const plan::Parameter& parameter) {
  return std::string_view(parameter.name).substr(plan::stage_prefix.size());
}

bool takes_argument(const plan::Parameter& parameter) {
  return parameter.source == Source::scalar || parameter.source == Source::buffer;
}

void check_side(const plan::Endpoint& side, const Data& data) {
  if (side.raw) return;
  if (side.storage.planar != (data.imaginary != nullptr)) {
    fail(Error::Kind::invalid_argument, "the {} is {}, but was given {}", side.role,
         side.storage.planar ? "planar" : "not planar",
         side.storage.planar ? "no imaginary buffer; pass Data::planar" : "an imaginary buffer");
  }
  require(data.offset >= side.before,
          "the {}'s negative strides need an offset of at least {}, not {}", side.role, side.before,
          data.offset);
  require(data.offset < (std::size_t{1} << 56), "the {}'s offset of {} is beyond any buffer",
          side.role, data.offset);
  const std::size_t needed = (data.offset + side.after) * side.element_bytes;
  for (std::size_t plane = 0; plane < (side.storage.planar ? 2 : 1); ++plane) {
    const std::size_t size = opencl::size_of(plane == 0 ? data.buffer : data.imaginary, side.role);
    if (size >= needed) continue;
    fail(Error::Kind::invalid_argument,
         "the {}{} buffer holds {} bytes, but this plan {} {} ({}{})", side.role,
         plane == 0 ? "" : "'s imaginary", size,
         side.storage.source == Source::input ? "reads" : "writes", needed, side.contents(),
         data.offset > 0 ? fmt::format(", at offset {}", data.offset) : "");
  }
}

void check_overlap(const plan::Recipe& recipe, const Data& input, const Data& output) {
  const plan::Endpoint &in = recipe.input, &out = recipe.output;
  require(out.raw || output.buffer != output.imaginary,
          "the output's real and imaginary buffers are the same");
  if (in.raw || out.raw || recipe.overlap == plan::Recipe::Overlap::any) return;
  const auto shared = [&](cl_mem buffer) {
    return buffer != nullptr && (buffer == output.buffer || buffer == output.imaginary);
  };
  if (!shared(input.buffer) && !shared(input.imaginary)) return;
  const bool apart = (input.offset + in.after) * in.element_bytes <=
                         (output.offset - out.before) * out.element_bytes ||
                     (output.offset + out.after) * out.element_bytes <=
                         (input.offset - in.before) * in.element_bytes;
  if (apart) return;
  require(recipe.overlap == plan::Recipe::Overlap::same_start,
          "the input and the output overlap, but the problem does not set in_place");
  require(input.offset * in.element_bytes == output.offset * out.element_bytes,
          "in place, the input and the output must start at the same byte, not at {} and {}",
          input.offset * in.element_bytes, output.offset * out.element_bytes);
}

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

}  // namespace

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

void check_run(const Plan::State& state, const Data& input, const Data& output,
               const RunOptions& options) {
  check_side(state.recipe.input, input);
  check_side(state.recipe.output, output);
  check_overlap(state.recipe, input, output);
  if (options.scratch != nullptr) {
    const std::size_t size = opencl::size_of(options.scratch, "scratch");
    const std::size_t needed = state.recipe.schedule.scratch_bytes();
    require(size >= needed, "the scratch buffer holds {} bytes, but this plan needs {}", size,
            needed);
    require(needed == 0 || (options.scratch != input.buffer && options.scratch != output.buffer),
            "the scratch buffer may not be the input or the output");
  }

  for (const Argument& argument : options.arguments) {
    require(std::ranges::count(options.arguments, argument.name, &Argument::name) == 1,
            "the argument \"{}\" is given twice", argument.name);
    const bool taken = std::ranges::any_of(state.launches, [&](const Plan::State::Launch& launch) {
      return std::ranges::any_of(launch.source.parameters, [&](const plan::Parameter& parameter) {
        return takes_argument(parameter) && users_name(parameter) == argument.name;
      });
    });
    require(taken, "no stage takes the argument \"{}\"", argument.name);
  }
  for (const Plan::State::Launch& launch : state.launches) {
    for (const plan::Parameter& parameter : launch.source.parameters) {
      if (!takes_argument(parameter)) continue;
      stage_value(parameter, options.arguments);
      if (parameter.bytes == 0 || parameter.source != Source::buffer) continue;
      const std::string_view name = users_name(parameter);
      const std::size_t size = opencl::size_of(
          std::get<cl_mem>(std::ranges::find(options.arguments, name, &Argument::name)->value),
          name);
      require(size >= parameter.bytes, "the buffer \"{}\" holds {} bytes, but its stage needs {}",
              name, size, parameter.bytes);
    }
  }
}

}  // namespace grism::fft
