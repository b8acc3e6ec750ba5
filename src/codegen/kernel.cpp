#include "codegen/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "codegen/sweep.hpp"
#include "plan/tables.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace grism::codegen {
namespace {

using plan::Parameter;
using Source = Parameter::Source;

constexpr std::string_view point_arithmetic =
#include "codegen/points.cl.inc"
    ;

std::string indented(const std::string& code) {
  std::istringstream lines(code);
  std::string text;
  std::ptrdiff_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('}')) --depth;
    text.append(2 * std::max<std::ptrdiff_t>(depth, 0), ' ').append(line) += '\n';
    if (line.ends_with('{')) ++depth;
  }
  return text;
}

std::string types(const plan::Schedule& schedule, const plan::Scheme& scheme) {
  const bool single = schedule.precision == Precision::f32;
  return fmt::format(
      "{0}typedef {1} real_t;\ntypedef {1}2 real2_t;\ntypedef {1}{2} lane_t;\n"
      "typedef {3} index_t;\ntypedef u{3} uindex_t;\n#define convert_real2_t convert_{1}2\n{4}\n",
      single ? "" : "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", single ? "float" : "double",
      scheme.vectors ? std::to_string(scheme.lines) : "", schedule.wide_indices ? "long" : "int",
      scheme.vectors ? "#define GRISM_LANES\n" : "");
}

std::string coordinate_list(std::size_t rank, std::string_view type) {
  std::string text;
  for (std::size_t axis = 0; axis < rank; ++axis) text += fmt::format(", {}x{}", type, axis);
  return text;
}

/// A function for each layer. The outermost is `grism_NAME`.
std::string view_functions(Writer& w, const plan::View& view, std::string_view name, bool loads) {
  const std::string state = view.accumulator ? ", real_t* state" : "";
  const std::string head = "GRISM_PARAMETERS" + coordinate_list(w.rank(), "index_t ");
  std::string text, next;
  for (const plan::Layer& layer : view.layers) {
    for (const Parameter& parameter : layer.parameters) w.use(parameter);
    const bool outermost = &layer == &view.layers.back();
    const std::string function = outermost
                                     ? fmt::format("grism_{}", name)
                                     : fmt::format("grism_{}{}", name, &layer - view.layers.data());
    std::string body = loads ? layer.load : layer.store;
    replace_all(body, "NEXT", next);
    if (!layer.declaration.empty()) text += layer.declaration + '\n';
    text +=
        fmt::format("GRISM_INLINE {} {}({}{}{}) {{\n{}\n}}\n", loads ? "real2_t" : "void", function,
                    head, loads ? "" : ", real2_t value", outermost ? state : "", body);
    next = fmt::format("{}(GRISM_ARGUMENTS{}{})", function, coordinate_list(w.rank(), ""),
                       loads ? "" : ", value");
  }
  if (view.accumulator) {
    text += fmt::format(
        "GRISM_INLINE void grism_begin({0}{1}) {{\n{2}\n}}\n"
        "GRISM_INLINE void grism_end({0}{1}) {{\n{3}\n}}\n",
        head, state, view.accumulator->begin, view.accumulator->end);
  }
  return text;
}

std::string root_function(Writer& w, const plan::Twist& twist) {
  const std::size_t n = twist.rows * twist.columns, fine = w.fine_roots;
  const std::string low = w.use(plan::roots_table(n, fine));
  return fmt::format(
      "GRISM_INLINE real2_t grism_root(GRISM_PARAMETERS, uindex_t k) {{\nreturn {};\n}}\n",
      fine == n ? low + "[k]"
                : fmt::format("grism_times({0}[k % {1}], {2}[k / {1}])", low, fine,
                              w.use(plan::roots_table(n, ceil_div(n, fine), fine))));
}

void write_sweep(Writer& w, std::size_t index, Part part) {
  (w.tile.sweeps[index].copies() ? write_copy : write_butterflies)(w, index, part);
}

void write_sweeps(Writer& w) {
  const std::size_t last = w.tile.sweeps.size() - 1;
  const std::optional<plan::Accumulator>& accumulator = w.pass.out.accumulator;
  // In place, an item may store where another has loaded, so the loads must come first.
  const auto barrier = [&](bool after_loads) {
    if (w.scheme().items == 1 || last == 0) return;
    w.line("barrier(CLK_LOCAL_MEM_FENCE{});", after_loads ? " | CLK_GLOBAL_MEM_FENCE" : "");
  };
  clear_skipped_lines(w);
  if (accumulator) {
    const plan::Sweep& sweep = w.tile.sweeps[last];
    w.line("real_t state[{}][{}][{}];", turns_of(w, sweep), sweep.radix, accumulator->size);
    write_sweep(w, last, Part::begin);
    w.line("for (; step < {}steps; ++step) {{", plan::stage_prefix);
  }
  const std::size_t parker = w.job().flow == plan::Flow::inverse ? last : 0;
  if (w.scheme().parked > 0) {
    w.line("point_t parked[{}][{}];", turns_of(w, w.tile.sweeps[parker]), w.scheme().parked);
  }
  for (std::size_t index = 0; index <= last; ++index) {
    const plan::Sweep& sweep = w.tile.sweeps[index];
    write_sweep(w, index, Part::work);
    if (index < last || accumulator) barrier(sweep.loads);
    if (sweep.half && index < last && w.tile.sweeps[index + 1].half == 1 - *sweep.half) {
      write_sweep(w, parker, Part::park);
      barrier(false);
    }
  }
  if (accumulator) {
    w.close();
    write_sweep(w, last, Part::end);
  }
}

std::string declaration(const Parameter& parameter, bool may_alias) {
  switch (parameter.source) {
    case Source::input_origin:
    case Source::output_origin:
    case Source::scalar:
      return fmt::format("{} {}", parameter.type, parameter.name);
    case Source::buffer:
      return fmt::format("global {}* {}", parameter.type, parameter.name);
    case Source::local:
      return fmt::format("local {}* {}", parameter.type, parameter.name);
    default:
      return fmt::format("global {}{}* {}{}", parameter.written ? "" : "const ", parameter.type,
                         may_alias ? "" : "restrict ", parameter.name);
  }
}

}  // namespace

KernelSource generate(const plan::Schedule& schedule, const plan::Pass& pass,
                      const Limits& limits) {
  Writer w = {pass, plan::arrange_tile(pass.job, pass.scheme, limits)};
  std::string functions = view_functions(w, pass.in, "in", true);
  functions += view_functions(w, pass.out, "out", false);
  if (pass.spectrum) functions += view_functions(w, *pass.spectrum, "spectrum", true);
  write_sweeps(w);
  if (pass.twist) functions += root_function(w, *pass.twist);
  for (const auto& [name, butterfly] : w.butterflies) {
    functions += fmt::format("GRISM_INLINE void {}(point_t* v) {{\n{}}}\n", name,
                             butterfly.body(schedule.precision));
  }

  // With `restrict` a compiler holds loaded values across barriers, and Intel's for CPUs loses
  // them.
  const bool reloads = limits.emulates_barriers && pass.scheme.items > 1;
  std::string tables = fmt::format("global const char* {}tables,\n", reloads ? "" : "restrict ");
  std::string signature, prologue, parameters, arguments;
  for (const Parameter& parameter : w.parameters) {
    const bool may_alias = schedule.in_place && parameter.source < Source::scratch;
    parameters += declaration(parameter, true) + ", ";
    arguments += parameter.name + ", ";
    if (parameter.source == Source::table) {
      tables += fmt::format("long {}_offset,\n", parameter.name);
      prologue += fmt::format("{0} = (global const {1}*)(tables + {2}_offset);\n",
                              declaration(parameter, true), parameter.type, parameter.name);
      continue;
    }
    signature += declaration(parameter, may_alias) + ",\n";
    if (!parameter.takes_offset()) continue;
    signature += fmt::format("long {}_offset,\n", parameter.name);
    prologue += fmt::format("{0} = (global {1}{2}*)((global {1}char*){0} + {0}_offset);\n",
                            parameter.name, parameter.written ? "" : "const ", parameter.type);
  }
  const std::size_t lanes = pass.scheme.vectors ? pass.scheme.lines : 1;
  if (w.tile.points > 0) {
    prologue += fmt::format("local slot_t tile[{}];\n",
                            pass.scheme.vectors ? 2 * w.tile.points / lanes : w.tile.points);
  }

  // Every other pass runs backwards, and so starts on what the last one left in the cache.
  const char* group = (&pass - schedule.passes.data()) % 2 == 0
                          ? "get_group_id(0)"
                          : "get_num_groups(0) - 1 - get_group_id(0)";
  std::string text = types(schedule, pass.scheme).append(point_arithmetic);
  text += indented(fmt::format(
      "\n#define GRISM_PARAMETERS {}index_t first, int step\n#define GRISM_ARGUMENTS {}first, "
      "step\n"
      "\n{}\nkernel __attribute__((reqd_work_group_size({}, 1, 1))) void {}(\n"
      "{}long slice_first, long slice_count) {{\n{}"
      "const index_t first = slice_first;\nconst uindex_t count = slice_count;\n"
      "const uindex_t group = {};\nconst uint item = (uint)get_local_id(0) % {};\n"
      "int step = 0;\n{}}}\n",
      parameters, arguments, functions, pass.scheme.items, KernelSource::entry, tables + signature,
      prologue, group, pass.scheme.items, w.body));

  // Stages come last, so that their macros and names cannot disturb the kernel.
  for (const plan::View* view : {&pass.in, &pass.out}) {
    for (const plan::Layer& layer : view->layers) {
      for (const std::string& definition : layer.definitions) {
        if (!contains(text, definition)) text += definition;
      }
    }
  }
  return {std::move(text), std::move(w.parameters), w.tile.points * pass.job.point_bytes()};
}

}  // namespace grism::codegen
