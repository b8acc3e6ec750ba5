#include "translate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/arithmetic.hpp"

namespace grism::clfft {
namespace {

void check_in_place(const Settings& settings) {
  const Side &input = settings.input, &output = settings.output;
  if (settings.real()) {
    demand(!input.planar() && !output.planar(), CLFFT_INVALID_PLAN,
           "a real transform with a planar side must be out of place");
    return;
  }
  demand(input.strides == output.strides && input.distance == output.distance, CLFFT_INVALID_PLAN,
         "a complex transform in place needs the same strides and distance on both sides");
  demand(input.layout == output.layout, CLFFT_INVALID_ARG_VALUE,
         "a transform between interleaved and planar must be out of place");
}

void drop_axes_of_length_one(Settings& settings) {
  for (std::size_t axis = settings.lengths.size(); axis-- > 0 && settings.lengths.size() > 1;) {
    if (settings.lengths[axis] != 1) continue;
    for (Sizes* list : {&settings.lengths, &settings.input.strides, &settings.output.strides}) {
      list->erase(list->begin() + axis);
    }
  }
}

Stage stage_of(const Side& side, bool loads) {
  const Callback& callback = *side.callback;
  Stage stage{.name = callback.name, .definitions = callback.source, .accesses_memory = true};
  std::string arguments = "(global void*)buffer, ";
  if (side.planar()) arguments += "(global void*)imaginary_buffer, ";
  const char* data = loads ? input_user_data : output_user_data;
  arguments += fmt::format("(uint)offset, (global void*){}", callback.has_user_data ? data : "0");
  if (callback.has_user_data) stage = stage.buffer("uchar", data);
  if (!loads) arguments += side.planar() ? ", value.x, value.y" : ", value";
  if (callback.local_bytes != 0) {
    // The callback may keep any type there, so it gets the alignment of a wide one.
    const char* local = loads ? "clfft_input_local" : "clfft_output_local";
    stage.parameters.push_back(
        {Stage::Parameter::Kind::local, "float16", local, round_up(callback.local_bytes, 64)});
    arguments += fmt::format(", (local void*){}", local);
  }
  stage.code = fmt::format("{}{}({});", loads ? "return " : "", callback.name, arguments);
  return stage;
}

Layout layout_of(const Side& side, bool loads) {
  Layout layout{.strides = {static_cast<std::ptrdiff_t>(side.distance)}, .planar = side.planar()};
  layout.strides.insert(layout.strides.end(), side.strides.rbegin(), side.strides.rend());
  if (side.callback) layout.stages = {stage_of(side, loads)};
  return layout;
}

}  // namespace

void settle(Settings& settings) {
  const std::size_t axes = settings.lengths.size();
  demand(std::ranges::count(settings.lengths, 0) == 0, CLFFT_INVALID_PLAN,
         "an axis has no length; after clfftSetPlanDim, set the lengths and both strides");
  demand(settings.input.strides.size() >= axes && settings.output.strides.size() >= axes,
         CLFFT_INVALID_PLAN, "the plan has more axes than strides; set both strides");
  settings.input.strides.resize(axes);
  settings.output.strides.resize(axes);
  if (settings.in_place()) check_in_place(settings);
  if (!settings.real()) drop_axes_of_length_one(settings);
  demand(settings.transposed != CLFFT_TRANSPOSED ||
             (!settings.real() && settings.output.strides == Sizes{1, settings.lengths[0]}),
         CLFFT_TRANSPOSED_NOTIMPLEMENTED,
         "a transposed result needs a complex 2-D plan whose output strides are left at (1, N0)");
}

Problem problem_of(const Settings& settings, Direction direction) {
  const Shape shape(settings.lengths.rbegin(), settings.lengths.rend());
  Problem problem = (settings.real() ? Problem::real(shape) : Problem::complex(shape))
                        .batch(std::max<std::size_t>(settings.batch, 1));
  problem.direction = direction;
  problem.precision = settings.precision == CLFFT_DOUBLE ? Precision::f64 : Precision::f32;
  problem.scale =
      direction == Direction::forward ? settings.forward_scale : settings.backward_scale;
  problem.in_place = settings.in_place();
  problem.input = layout_of(settings.input, true);
  Side output = settings.output;
  if (settings.transposed == CLFFT_TRANSPOSED) output.strides = {settings.lengths[1], 1};
  problem.output = layout_of(output, false);
  return problem;
}

}  // namespace grism::clfft
