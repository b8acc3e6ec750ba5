#include "codegen/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "codegen/chain.hpp"
#include "codegen/prefetch.hpp"
#include "codegen/sweep.hpp"
#include "plan/tables.hpp"
#include "stages/compiler.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace grism::codegen {
namespace {

using plan::Parameter;
using Source = Parameter::Source;

constexpr std::string_view point_arithmetic =
#include "codegen/points.cl.inc"
    ;

constexpr std::string_view caching_source =
#include "codegen/caching.cl.inc"
    ;

constexpr std::string_view combine_source =
#include "codegen/combine.cl.inc"
    ;

std::string indented(const std::string& code) {
  std::istringstream lines(code);
  std::string text;
  std::ptrdiff_t depth = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('}')) --depth;
    text.append(line.empty() ? 0 : 2 * std::max<std::ptrdiff_t>(depth, 0), ' ').append(line) +=
        '\n';
    if (line.ends_with('{')) ++depth;
  }
  return text;
}

std::string real_types(Precision precision) {
  const bool single = precision == Precision::f32;
  return fmt::format(
      "{0}typedef {1} real_t;\ntypedef {1}2 real2_t;\n#define convert_real2_t convert_{1}2\n",
      single ? "" : "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", single ? "float" : "double");
}

std::string types(const plan::Pass& pass) {
  const plan::Scheme& scheme = pass.scheme;
  const char* index = pass.wide_indices ? "long" : "int";
  // A CPU's compiler joins neighbouring elements only if it sees that their offsets cannot wrap.
  return fmt::format(
      "{0}typedef {1}{2} lane_t;\ntypedef {3} index_t;\ntypedef u{3} uindex_t;\n"
      "typedef {4} offset_t;\n{5}\n",
      real_types(pass.job.precision), pass.job.precision == Precision::f32 ? "float" : "double",
      scheme.vectors ? std::to_string(scheme.lanes()) : "", index, scheme.vectors ? "long" : index,
      scheme.vectors ? fmt::format("#define GRISM_LANES {}\n", scheme.lanes()) : "");
}

std::string caching_functions(const plan::Pass& pass) {
  const bool single = pass.job.precision == Precision::f32;
  const std::string ptx = fmt::format(
      "#define GRISM_PTX_TYPE \"{0}\"\n#define GRISM_PTX_IN \"{1}\"\n"
      "#define GRISM_PTX_OUT \"={1}\"\n",
      single ? "f32" : "f64", single ? 'f' : 'd');
  return fmt::format("\n{}{}", pass.ptx ? ptx : "", caching_source);
}

/// A function for each layer. The outermost is `grism_NAME`.
std::string view_functions(Writer& w, const plan::View& view, std::string_view name, bool loads) {
  std::string formal = "GRISM_PARAMETERS", actual = "GRISM_ARGUMENTS";
  const auto pass_on = [&](std::string_view type, std::string_view parameter) {
    formal += fmt::format(", {} {}", type, parameter);
    actual += fmt::format(", {}", parameter);
  };
  for (std::size_t axis = 0; axis < w.rank(); ++axis) pass_on("index_t", fmt::format("x{}", axis));
  if (view.reducer) pass_on("index_t", "series");
  const bool has_state = view.reducer && w.job().state > 0;
  std::string text;
  if (has_state) {
    pass_on("real_t*", "state");
    text = fmt::format("GRISM_INLINE void grism_store_state({}) {{\n{}}}\n\n", formal,
                       view.reducer->store_registers);
  }
  if (!loads || view.changes_value) pass_on("real2_t", "value");

  std::string next;
  for (const plan::Layer& layer : view.layers) {
    for (const Parameter& parameter : layer.parameters) w.use(parameter);
    const std::string outermost = fmt::format("grism_{}{}", name, w.suffix);
    const std::string function =
        &layer == &view.layers.back()
            ? outermost
            : fmt::format("{}_layer{}", outermost, &layer - view.layers.data());
    std::string body(trimmed(loads ? layer.load : layer.store));
    replace_all(body, "NEXT", next);
    if (!layer.declaration.empty()) text += layer.declaration + '\n';
    text += fmt::format("GRISM_INLINE {} {}({}) {{\n{}\n}}\n\n", loads ? "real2_t" : "void",
                        function, formal, body);
    next = fmt::format("{}({})", function, actual);
  }
  return text;
}

std::string root_function(Writer& w, const plan::OuterTwiddle& twiddle) {
  const std::size_t n = twiddle.rows * twiddle.columns, fine = w.fine_roots;
  const std::string low = w.use(plan::roots_table(n, fine));
  return fmt::format(
      "// exp(-2 pi i k / {})\n"
      "GRISM_INLINE real2_t grism_root{}(GRISM_PARAMETERS, uindex_t k) {{\nreturn {};\n}}\n\n",
      n, w.suffix,
      fine == n ? low + "[k]"
                : fmt::format("grism_times({0}[k % {1}], {2}[k / {1}])", low, fine,
                              w.use(plan::roots_table(n, ceil_div(n, fine), fine))));
}

std::string purpose_of(const plan::Sweep& sweep, const plan::Scheme& scheme) {
  if (sweep.loads && scheme.fold > 1) {
    return fmt::format("radix-{} butterflies, from memory to the tile's lanes", scheme.fold);
  }
  if (sweep.copies()) return sweep.loads ? "copy the lines into the tile" : "copy the tile out";
  const char* kind = !sweep.inverse ? "forward butterflies"
                     : sweep.forward
                         ? "forward butterflies, the work on the spectrum, and inverse ones"
                         : "inverse butterflies";
  return fmt::format("radix-{} {} along digit {}{}, from {} to {}", sweep.radix, kind, sweep.digit,
                     !sweep.parked_half        ? ""
                     : sweep.parked_half == 0U ? " for the lower half of digit 0"
                                               : " for the upper half of digit 0",
                     sweep.loads ? "memory" : "the tile", sweep.stores ? "memory" : "the tile");
}

void write_sweep(Writer& w, std::size_t index, Part part) {
  if (!w.tile.sweeps[index].copies()) return write_butterflies(w, index, part);
  if (w.scheme().fold > 1) return write_folded_copy(w, index);
  w.scheme().vectors ? write_lane_copy(w, index) : write_copy(w, index, part);
}

/// Opens the loop over a series of terms. A reduction repeats all of its sweeps for each term,
/// and every series has a first.
void open_series(Writer& w, const plan::Reducer& reducer) {
  if (const std::size_t state = w.job().state; state > 0) {
    const plan::Sweep& last = w.tile.sweeps.back();
    w.line("\n// The running results of each element that this work-item stores.");
    w.line("real_t state[{}][{}][{}];", last.rounds, last.radix, state);
    w.line("#pragma unroll\nfor (int i = 0; i < {}; ++i) {{", last.rounds * last.radix);
    for (std::size_t i = 0; i < state; ++i) {
      w.line("state[i / {0}][i % {0}][{1}] = {2};", last.radix, i,
             plan::identity_of(reducer.operations[i / reducer.components]));
    }
    w.close();
  }
  w.line("do {{");
}

void close_series(Writer& w) {
  // A work-group with one series stops at that series' end, and need not test each term.
  Sum next = Sum().add("step * group_series");
  if (const std::size_t groups = w.pass.groups(1); w.pass.groups_share_last_loop()) {
    next.add(fmt::format("group{} % group_series", groups > 1 ? fmt::format(" / {}", groups) : ""));
  }
  w.line("++step;\n}} while ({} < group_terms);", next.text());
}

PassCode write_sweeps(Writer& w) {
  PassCode code;
  const std::size_t last = w.tile.sweeps.size() - 1;
  std::size_t last_load = last;
  while (!w.tile.sweeps[last_load].loads) --last_load;
  const std::optional<plan::Reducer>& reducer = w.pass.out.reducer;
  // In place, an item may store where another has loaded, so the loads must come first.
  const auto barrier = [&](bool after_loads) {
    if (w.scheme().items == 1 || last == 0) return;
    w.line("barrier(CLK_LOCAL_MEM_FENCE{});", after_loads ? " | CLK_GLOBAL_MEM_FENCE" : "");
  };
  clear_skipped_lines(w);
  declare_prefetches(w);
  if (reducer) open_series(w, *reducer);
  const std::size_t parker = w.job().flow == plan::Flow::inverse ? last : 0;
  if (w.scheme().parked > 0) {
    w.line("point_t parked[{}][{}];", w.tile.sweeps[parker].rounds, w.scheme().parked);
  }
  for (std::size_t index = 0; index <= last; ++index) {
    const plan::Sweep& sweep = w.tile.sweeps[index];
    w.line("\n// Sweep {} of {}: {}.", index + 1, last + 1, purpose_of(sweep, w.scheme()));
    write_sweep(w, index, Part::work);
    if (index == 0) prefetch_for_later_group(w);
    const bool parts = index == last_load && !sweep.stores && !reducer && w.scheme().items > 1;
    if (parts) code.loading = std::exchange(w.body, {});
    if (index < last || reducer) barrier(sweep.loads);
    if (parts) code.barrier = std::exchange(w.body, {});
    if (sweep.parked_half && index < last &&
        w.tile.sweeps[index + 1].parked_half == 1 - *sweep.parked_half) {
      w.line("\n// Parked values borrow the places of the half that is not being swept.");
      write_sweep(w, parker, Part::park);
      barrier(false);
    }
  }
  if (reducer) close_series(w);
  if (w.job().state > 0) {
    w.line("\n// Store the series' results.\nstep = 0;");
    write_sweep(w, last, Part::store_state);
  }
  code.rest = std::move(w.body);
  return code;
}

/// How the kernel takes its parameters, and hands them to the layers.
struct Interface {
  std::string signature, prologue, formal, actual;

  Interface(const std::vector<Parameter>& parameters, const plan::Pass& pass, bool chained) {
    signature =
        fmt::format("global const char* {}tables,\n", pass.reloads_tables ? "" : "restrict ");
    for (const Parameter& parameter : parameters) {
      add(parameter, (pass.in_place && parameter.is_callers()) || (chained && parameter.written));
    }
  }

  void add(const Parameter& parameter, bool may_alias) {
    const std::string& name = parameter.name;
    if (parameter.source == Source::stage) {
      add_plain(stages::declaration(parameter.declared, true),
                stages::declaration(parameter.declared), stages::passed(parameter.declared));
      if (parameter.declared.kind != Stage::Parameter::Kind::local) return;
      prologue += fmt::format("GRISM_FIND_LOCAL({});\n", name);
      return;
    }
    if (parameter.source == Source::input_origin || parameter.source == Source::output_origin) {
      const std::string declaration = parameter.type + " " + name;
      return add_plain(declaration, declaration, name);
    }
    const char* space = parameter.written ? "global" : "global const";
    const std::string pointer = fmt::format("{} {}*", space, parameter.type);
    formal += fmt::format("{} {}, ", pointer, name);
    actual += name + ", ";
    if (parameter.source == Source::table) {
      signature += fmt::format("long {}_offset,\n", name);
      prologue += fmt::format("{0} {1} = ({0})(tables + {1}_offset);\n", pointer, name);
      return;
    }
    signature += fmt::format("{} {}{},\n", pointer, may_alias ? "" : "GRISM_RESTRICT ", name);
    if (!parameter.takes_offset()) return;
    signature += fmt::format("long {}_offset,\n", name);
    prologue += fmt::format("{0} = ({1})(({2} char*){0} + {0}_offset);\n", name, pointer, space);
  }

  void add_plain(const std::string& of_kernel, const std::string& of_layers,
                 const std::string& names) {
    signature += of_kernel + ",\n";
    formal += of_layers + ", ";
    actual += names + ", ";
  }
};

/// Stages come last, so that their macros and names cannot disturb the kernel.
void append_stages(const plan::View& view, std::string& text) {
  for (const plan::Layer& layer : view.layers) {
    for (const std::string& definition : layer.definitions) {
      if (!contains(text, definition)) text += definition;
    }
  }
}

/// Appends the functions that the pass's code calls.
PassCode write_pass(Writer& w, std::string& functions) {
  const plan::Pass& pass = w.pass;
  functions += view_functions(w, pass.in, "in", true);
  if (pass.spectrum) functions += view_functions(w, *pass.spectrum, "spectrum", true);
  functions += view_functions(w, pass.out, "out", false);
  PassCode code = write_sweeps(w);
  if (pass.outer_twiddle) functions += root_function(w, *pass.outer_twiddle);
  return code;
}

/// NVRTC cannot see a tile's size, and would save registers for groups that have no room anyway.
std::string group_attribute(const plan::Pass& pass) {
  return fmt::format("GRISM_{}GROUP_OF({})", pass.fills_unit ? "LONE_" : "", pass.scheme.items);
}

std::string lone_body(const plan::Pass& pass, const std::string& sweeps) {
  std::string text = "const index_t first = slice_first;\nconst uindex_t count = slice_count;\n";
  const char* place =
      pass.backwards ? "get_num_groups(0) - 1 - get_group_id(0)" : "get_group_id(0)";
  if (pass.turns > 1) {
    // Such a group has one line.
    return fmt::format(
        "{0}const uindex_t start = ({1}) * {2}, end = min(start + {2}, (uindex_t)({3}));\n"
        "for (uindex_t group = start; group < end; ++group) {{\n{4}}}\n",
        text, place, pass.turns,
        pass.sliced ? Sum().add("count", pass.lines(1)).text() : std::to_string(pass.lines(1)),
        sweeps);
  }
  text += fmt::format("const uindex_t group = {};\n", place);
  if (pass.out.reducer) {
    text += "const uindex_t group_terms = slice_terms, group_series = slice_series;\n";
  }
  return text + sweeps;
}

}  // namespace

KernelSource generate(const plan::Schedule& schedule, const plan::Chain& launch) {
  const std::span passes = std::span(schedule.passes).subspan(launch.begin, launch.length());
  const plan::Pass& pass = passes.front();
  const bool chained = passes.size() > 1;
  std::string text, functions;
  std::vector<PassCode> codes;
  std::vector<Parameter> parameters;
  std::map<std::string, Butterfly> butterflies;
  const plan::Pass& largest =
      *std::ranges::max_element(passes, {}, [](const plan::Pass& one) { return one.tile.points; });
  const std::size_t tile_points = largest.tile.points;
  for (const plan::Pass& one : passes) {
    Writer w = {.pass = one,
                .tile = one.tile,
                .suffix = chained ? std::to_string(codes.size() + 1) : "",
                .parameters = std::move(parameters)};
    text += fmt::format("// {}\n", one.summary());
    codes.push_back(write_pass(w, functions));
    parameters = std::move(w.parameters);
    butterflies.merge(w.butterflies);
  }
  for (const auto& [name, butterfly] : butterflies) {
    functions += fmt::format("GRISM_INLINE void {}(point_t* v) {{\n{}}}\n\n", name,
                             butterfly.body(pass.job.precision));
  }

  if (chained) parameters.push_back({Source::counters, "ulong", "counters", true});
  Interface interface(parameters, pass, chained);
  if (tile_points > 0) {
    interface.prologue +=
        fmt::format("GRISM_TILE({});\n",
                    pass.scheme.vectors ? 2 * tile_points / pass.scheme.lanes() : tile_points);
  }
  text += fmt::format("\n{}{}", types(pass), point_arithmetic);
  const auto hinted = [](const plan::View& view) {
    return view.layers[0].caching != plan::Caching::usual;
  };
  if (chained || hinted(pass.in) || hinted(pass.out)) text += caching_functions(pass);
  if (chained) text += fmt::format("\n{}", chain_functions());
  text +=
      indented(fmt::format("\n#define GRISM_PARAMETERS {}index_t first, int step\n"
                           "#define GRISM_ARGUMENTS {}first, step\n\n"
                           "{}kernel {} void {}(\n{}long slice_first, long slice_count{}) {{\n{}"
                           "const uint item = (uint)get_local_id(0) % {};\nint step = 0;\n{}}}\n",
                           interface.formal, interface.actual, functions, group_attribute(largest),
                           KernelSource::entry, interface.signature,
                           chained            ? ", ulong stamp"
                           : pass.out.reducer ? ", long slice_terms, long slice_series"
                                              : "",
                           interface.prologue, pass.scheme.items,
                           chained ? chain_body(schedule, launch, parameters, codes)
                                   : lone_body(pass, codes[0].whole())));

  for (const plan::Pass& one : passes) {
    append_stages(one.in, text);
    if (one.spectrum) append_stages(*one.spectrum, text);
    append_stages(one.out, text);
  }
  const bool early = std::ranges::none_of(parameters, stages::is_restricted, &Parameter::declared);
  return {std::move(text), std::move(parameters), tile_points * pass.job.point_bytes(), early};
}

KernelSource generate_combiner(const plan::Reducer& reducer, Precision precision) {
  unsigned sums = 0;
  for (std::size_t i = 0; i < reducer.operations.size(); ++i) {
    sums |= reducer.operations[i] == Reduction::Operation::sum ? 1U << i : 0;
  }
  std::string text = fmt::format(
      "{}#define FAN_IN {}\n#define OPERATIONS {}\n#define SUMS {}\n#define ROW_NUMBERS {}\n\n"
      "static inline real_t combined(int operation, real_t total, real_t term) {{\n",
      real_types(precision), plan::Reducer::fan_in, reducer.operations.size(), sums,
      reducer.row_numbers());
  for (std::size_t i = 0; i < reducer.operations.size(); ++i) {
    text += fmt::format("if (operation == {}) {}", i,
                        plan::accumulate(reducer.operations[i], false, "total", "term"));
  }
  const std::size_t components = reducer.components;
  text += fmt::format(
      "return total;\n}}\n\nstatic inline long place_in_output(long group, long number) {{\n"
      "long rest = number / {}, element = group * {};\n",
      components, reducer.group_stride);
  for (std::size_t i = reducer.kept_lengths.size(); i-- > 0;) {
    text += fmt::format("element += rest % {0} * {1};\nrest /= {0};\n", reducer.kept_lengths[i],
                        reducer.kept_strides[i]);
  }
  text += fmt::format("return (element + rest * {0}) * {1} + number % {1};\n}}\n\n",
                      reducer.operation_stride, components);
  return {indented(text).append(combine_source)};
}

}  // namespace grism::codegen
