#include "codegen/chain.hpp"

#include <fmt/format.h>

#include "plan/sum.hpp"

namespace grism::codegen {
namespace {

using plan::Sum;

constexpr std::string_view chain_source =
#include "codegen/chain.cl.inc"
    ;

class ChainWriter {
 public:
  ChainWriter(const plan::Schedule& schedule, const plan::Chain& chain)
      : schedule_(schedule), chain_(chain) {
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

  void write_pass(std::size_t i, const std::vector<plan::Parameter>& parameters,
                  const std::string& sweeps) {
    const bool last = i + 1 == chain_.length();
    const std::string share =
        chain_.chunk == 0 ? groups_of(i, "units") : std::to_string(chain_.step_groups(pass(i)));
    line("\n// Pass {}.\n{}{{", i + 1, last ? "" : fmt::format("if (place < {}) ", share));
    if (chain_.chunk > 0) find_chunk(i);
    declare_slice(i);
    if (chain_.ring > 0) move_scratch(parameters);
    if (i > 0)
      line("grism_await({}, stamp + {});", counter(i - 1, "chunk"), groups_of(i - 1, "units"));
    if (i == 0 && chain_.ring > 0) {
      const std::size_t end = chain_.length() - 1;
      line("if (chunk >= {}) grism_await({}, stamp + {});", chain_.ring,
           counter(end, fmt::format("(chunk - {})", chain_.ring)), chain_.chunk_groups(pass(end)));
    }
    text += sweeps;
    if (!last || chain_.ring > 0) line("\ngrism_report({}, stamp);", counter(i, "chunk"));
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

  void move_scratch(const std::vector<plan::Parameter>& parameters) {
    for (const plan::Parameter& buffer : parameters) {
      if (buffer.source != plan::Parameter::Source::scratch) continue;
      line("{} += chunk % {} * ({} / sizeof({}));", buffer.name, chain_.ring,
           schedule_.ring_step(buffer.scratch_region), buffer.type);
    }
  }

  const plan::Schedule& schedule_;
  const plan::Chain& chain_;
};

}  // namespace

std::string_view chain_functions() {
  return chain_source;
}

std::string chain_body(const plan::Schedule& schedule, const plan::Chain& chain,
                       const std::vector<plan::Parameter>& parameters,
                       const std::vector<std::string>& sweeps) {
  ChainWriter writer(schedule, chain);
  for (std::size_t i = 0; i < sweeps.size(); ++i) writer.write_pass(i, parameters, sweeps[i]);
  return std::move(writer.text);
}

}  // namespace grism::codegen
