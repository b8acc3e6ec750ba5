#include "codegen/chain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "plan/sum.hpp"

namespace grism::codegen {
namespace {

using plan::Sum;

constexpr std::string_view chain_source =
#include "codegen/chain.cl.inc"
    ;

constexpr std::string_view barrier = "barrier(CLK_GLOBAL_MEM_FENCE);\n";

class ChainWriter {
 public:
  ChainWriter(const plan::Schedule& schedule, const plan::Chain& chain,
              const std::vector<plan::Parameter>& parameters)
      : schedule_(schedule), chain_(chain), parameters_(parameters) {
    line("const bool leads = get_local_id(0) == 0;");
    line("const uint all_units = {};", Sum().add("slice_count", chain.units_a_member).text());
    if (chain.chunk == 0) {
      line("uint place = get_group_id(0);\nconst uint chunk = 0, units = all_units;");
      return;
    }
    std::size_t groups = 0;
    for (std::size_t i = 0; i < chain.length(); ++i) groups += chain.step_groups(pass(i));
    line("const uint launch_step = (uint)get_group_id(0) / {};", groups);
    line("uint place = (uint)get_group_id(0) % {};", groups);
  }

  void write_pass(std::size_t i, const PassCode& code) {
    const bool last = i + 1 == chain_.length();
    const std::string share =
        chain_.chunk == 0 ? groups_of(i, "units") : std::to_string(chain_.step_groups(pass(i)));
    line("\n// Pass {}.\n{}{{", i + 1, last ? "" : fmt::format("if (place < {}) ", share));
    if (chain_.chunk > 0) find_chunk(i);
    declare_slice(i);
    if (chain_.ring > 0) move_scratch();
    const bool reports = !last || chain_.ring > 0;
    if (i > 0) {
      await_input(i, reports);
      text += code.loading + code.barrier;
    } else {
      load_and_await_room(code);
    }
    // The last pass only tells the first that the scratch has been read.
    const bool reports_early = reports && last && !code.barrier.empty();
    if (reports_early) line("if (leads) grism_count({});", counter(i, "chunk"));
    text += code.rest;
    if (reports && !reports_early) {
      line("\n{}if (leads) grism_release({});", barrier, counter(i, "chunk"));
    }
    line("{}", last ? "}" : fmt::format("return;\n}}\nplace -= {};", share));
  }

  std::string text;

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    text += fmt::format(format, std::forward<Values>(values)...) + '\n';
  }

  const plan::Pass& pass(std::size_t i) const { return schedule_.passes[chain_.begin + i]; }

  /// `Pass::groups`, for a number of units that only the kernel knows.
  std::string groups_of(std::size_t i, const std::string& units) const {
    const plan::Pass& one = pass(i);
    const bool whole = one.groups_follow_first_loop();
    const std::size_t lines = (whole ? one.groups(1) : one.lines(1)) / chain_.units_a_member;
    const std::size_t each = whole ? 1 : one.scheme.lines;
    if (lines % each == 0) return Sum().add(units, lines / each).text();
    return fmt::format("({}) / {}", Sum().add(units, lines).plus(each - 1).text(), each);
  }

  std::string counter(std::size_t i, const std::string& chunk) const {
    constexpr std::size_t words = plan::Chain::counter_bytes / 8;
    return Sum("counters").add(chunk, chain_.length() * words).plus(i * words).text();
  }

  /// A group leaves if its pass has not started, has ended, or has too few groups in this chunk.
  void find_chunk(std::size_t i) {
    const std::size_t lag = i * chain_.lag, steps = chain_.steps_a_chunk;
    if (lag > 0) line("if (launch_step < {}) return;", lag);
    const std::string own = lag > 0 ? fmt::format("(launch_step - {})", lag) : "launch_step";
    line("const uint chunk = {}{};", own, steps > 1 ? fmt::format(" / {}", steps) : "");
    if (steps > 1) line("place += {} % {} * {};", own, steps, chain_.step_groups(pass(i)));
    line("const uint before = {};", Sum().add("chunk", chain_.chunk).text());
    line("if (before >= all_units) return;");
    line("const uint units = min(all_units - before, {}U);", chain_.chunk);
    line("if (place >= {}) return;", groups_of(i, "units"));
  }

  /// A chunk of members is a slice of its own. One of planes is a range of the slice's groups.
  void declare_slice(std::size_t i) {
    const bool members = chain_.chunk > 0 && chain_.units_a_member == 1;
    line("const index_t first = slice_first{};", members ? " + before" : "");
    line("const uindex_t count = {};", members ? "units" : "slice_count");
    line("const uindex_t group = {};",
         Sum().add("chunk", members ? 0 : chain_.chunk_groups(pass(i))).add("place").text());
  }

  /// Whether anything that another group wrote could come from the unit's own cache. Emptying that
  /// cache costs every group on the unit its tables.
  bool may_load_stale(const plan::Pass& reader) const {
    const std::optional<plan::Storage>& memory = reader.in.layers.front().memory;
    return !memory || memory->half ||
           std::ranges::any_of(parameters_, [](const plan::Parameter& one) {
             return one.source == plan::Parameter::Source::stage &&
                    one.declared.kind == Stage::Parameter::Kind::buffer;
           });
  }

  void await_input(std::size_t i, bool reports) {
    line("if (leads) {{");
    if (reports) line("const ulong own = grism_peek({});", counter(i, "chunk"));
    line("grism_await({}, 0, stamp + {}, {});", counter(i - 1, "chunk"), groups_of(i - 1, "units"),
         may_load_stale(pass(i)));
    if (reports) line("grism_stamp({}, own, stamp);", counter(i, "chunk"));
    line("}}\n{}", barrier);
  }

  /// The first pass needs its place in the ring only for its stores, so it loads while it looks.
  void load_and_await_room(const PassCode& code) {
    const std::size_t last = chain_.length() - 1, ring = chain_.ring;
    const std::string earlier = counter(last, fmt::format("(chunk - {})", ring));
    line("ulong own = 0, room = 0;\nif (leads) {{\nown = grism_peek({});", counter(0, "chunk"));
    if (ring > 0) line("if (chunk >= {}) room = grism_peek({});", ring, earlier);
    line("}}");
    line("{}if (leads) {{", code.loading);
    if (ring > 0) {
      line("if (chunk >= {}) grism_await({}, room, stamp + {}, false);", ring, earlier,
           chain_.chunk_groups(pass(last)));
    }
    line("grism_stamp({}, own, stamp);\n}}", counter(0, "chunk"));
    text += code.barrier.empty() && ring > 0 ? barrier : std::string_view(code.barrier);
  }

  void move_scratch() {
    for (const plan::Parameter& buffer : parameters_) {
      if (buffer.source != plan::Parameter::Source::scratch) continue;
      line("{} += chunk % {} * ({} / sizeof({}));", buffer.name, chain_.ring,
           schedule_.ring_step(buffer.scratch_region), buffer.type);
    }
  }

  const plan::Schedule& schedule_;
  const plan::Chain& chain_;
  const std::vector<plan::Parameter>& parameters_;
};

}  // namespace

std::string_view chain_functions() {
  return chain_source;
}

std::string chain_body(const plan::Schedule& schedule, const plan::Chain& chain,
                       const std::vector<plan::Parameter>& parameters,
                       const std::vector<PassCode>& codes) {
  ChainWriter writer(schedule, chain, parameters);
  for (std::size_t i = 0; i < codes.size(); ++i) writer.write_pass(i, codes[i]);
  return std::move(writer.text);
}

}  // namespace grism::codegen
