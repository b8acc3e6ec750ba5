#include "fft/run_checks.hpp"

#include "fft/user_stages.hpp"
#include "opencl/memory.hpp"
#include "support/fail.hpp"

namespace grism::fft {
namespace {

using Source = plan::Parameter::Source;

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

}  // namespace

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
  check_arguments(state.stage_parameters, options.arguments);
}

}  // namespace grism::fft
