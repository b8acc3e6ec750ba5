#include "plan/pass.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "plan/tuning.hpp"
#include "support/arithmetic.hpp"

namespace grism::plan {
namespace {

std::string describe_view(const View& view, const std::string& unnamed = "memory") {
  const std::vector<Parameter>& buffers = view.layers.front().parameters;
  std::vector<std::string> names;
  for (const Layer& layer : view.layers) {
    if (!layer.name.empty()) names.push_back(layer.name);
  }
  const std::string memory = buffers.empty() ? unnamed : buffers.front().name;
  return names.empty() ? memory : fmt::format("{} ({})", memory, fmt::join(names, ", "));
}

/// For a pass with a launch of its own, whose input is too large to be in the cache. Its groups
/// leave memory idle between their loads, or else each takes only a few bytes of a memory page.
void fetch_early(Pass& pass, const Limits& limits) {
  const Job& job = pass.job;
  const std::optional<Storage>& storage = pass.in.layers.front().memory;
  const std::size_t point_bytes = job.point_bytes() / (job.real ? 2 : 1);
  if (!storage || limits.prefetch_bytes == 0 ||
      job.points * point_bytes <= 4 * limits.prefetch_bytes) {
    return;
  }
  // Such a tile leaves the unit's own cache little room, which the stores would take from the
  // tables.
  if (pass.scheme.parked > 0) pass.out.set_caching(Caching::streamed);
  const bool frequency = job.flow == Flow::inverse;
  if (frequency ? job.frequency_strided : job.time_strided) {
    return pass.in.set_caching(Caching::widened);
  }
  // Other layers may pad or reorder, and then a line's elements are not those of the memory.
  const bool plain =
      std::all_of(pass.in.layers.begin() + 1, pass.in.layers.end(), std::mem_fn(&Layer::is_stage));
  if (!pass.is_contiguous(*storage, frequency) || !plain || pass.out.reducer) return;
  const std::size_t group_bytes = pass.scheme.lines * job.length * job.height * point_bytes;
  pass.prefetch_distance = limits.prefetch_bytes / group_bytes;
}

}  // namespace

bool Pass::groups_follow_first_loop() const {
  // A ragged last group in each row costs little once a row has many.
  return loops.size() > 1 &&
         (loops[0].length % scheme.lines == 0 || loops[0].length >= 12 * scheme.lines);
}

bool Pass::is_contiguous(const Storage& memory, bool frequency_side) const {
  const auto row = static_cast<std::ptrdiff_t>(side_length(job, frequency_side));
  return memory.strides[line.axis] == 1 && (!second_axis || memory.strides[*second_axis] == row) &&
         (frequency_side ? line.frequency_step : line.time_step) == 1;
}

std::size_t Pass::lines(std::size_t count) const {
  std::size_t all = sliced ? count : 1;
  for (std::size_t i = 0; i + (sliced ? 1 : 0) < loops.size(); ++i) all *= loops[i].length;
  return all;
}

std::size_t Pass::groups(std::size_t count) const {
  const std::size_t row = groups_follow_first_loop() ? loops[0].length : lines(count);
  return lines(count) / row * ceil_div(row, scheme.lines);
}

std::string Pass::summary() const {
  const char* flow = job.flow == Flow::forward   ? "forward"
                     : job.flow == Flow::inverse ? "inverse"
                                                 : "round trip";
  return fmt::format("{} {}{}{} as {}", flow, job.real ? "real " : "", job.length,
                     job.height > 1 ? fmt::format(" by {}", job.height) : "", answer_of(scheme));
}

std::string Pass::describe() const {
  const std::string axes = second_axis ? fmt::format("axes {} and {}", line.axis, *second_axis)
                                       : fmt::format("axis {}", line.axis);
  const bool staged = spectrum && spectrum->changes_value;
  return fmt::format("{}: {}; {} -> {}{}{}", axes, summary(), describe_view(in),
                     staged ? describe_view(*spectrum, "spectrum") + " -> " : "",
                     describe_view(out), job.state > 0 ? ", from registers" : "");
}

std::size_t Chain::chunks(std::size_t members) const {
  return chunk == 0 ? 1 : ceil_div(members * units_a_member, chunk);
}

std::size_t Chain::chunk_groups(const Pass& pass) const {
  return pass.groups_follow_first_loop()
             ? pass.groups(1) / units_a_member * chunk
             : ceil_div(pass.lines(1) / units_a_member * chunk, pass.scheme.lines);
}

std::size_t Chain::step_groups(const Pass& pass) const {
  return ceil_div(chunk_groups(pass), steps_a_chunk);
}

void Schedule::fix_kernels(const Limits& limits, bool in_place) {
  bool backwards = false;
  for (const Chain& launch : launches()) {
    // Each launch then starts on what the one before left in the cache.
    passes[launch.begin].backwards = backwards && launch.length() == 1;
    backwards = !passes[launch.begin].backwards;
    if (launch.length() == 1) fetch_early(passes[launch.begin], limits);
  }
  for (Pass& pass : passes) {
    pass.tile = arrange_tile(pass.job, pass.scheme, limits);
    pass.fills_unit = 2 * pass.tile.points * pass.job.point_bytes() > limits.unit_local_bytes;
    if (pass.scheme.fold > 1 && !pass.out.reducer) {
      constexpr std::size_t points_a_group = 2048;
      pass.turns = ceil_div(points_a_group, pass.job.length);
    }
    pass.wide_indices = wide_indices;
    pass.ptx = limits.ptx;
    pass.in_place = in_place;
    // Intel's compiler for CPUs loses values that it holds from one side of a barrier to the other.
    pass.reloads_tables = limits.emulates_barriers && pass.scheme.items > 1;
  }
}

std::vector<Chain> Schedule::launches() const {
  std::vector<Chain> all;
  for (std::size_t next = 0; next < passes.size(); next = all.back().end) {
    const auto chain = std::ranges::find(chains, next, &Chain::begin);
    all.push_back(chain != chains.end() ? *chain : Chain{next, next + 1});
  }
  return all;
}

std::size_t Schedule::groups(const Chain& launch, std::size_t count) const {
  std::size_t in_step = 0;
  for (std::size_t i = launch.begin; i < launch.end; ++i) {
    in_step += launch.chunk == 0 ? ceil_div(passes[i].groups(count), passes[i].turns)
                                 : launch.step_groups(passes[i]);
  }
  const std::size_t ramp = (launch.length() - 1) * launch.lag;
  return in_step * (launch.chunks(count) * launch.steps_a_chunk + ramp);
}

std::size_t Schedule::ring_step(std::size_t region) const {
  return round_up(region_bytes[region] * chains.front().chunk, 256);
}

std::size_t Schedule::region_offset(std::size_t region) const {
  const std::size_t ring = chains.empty() ? 0 : chains.front().ring;
  std::size_t offset = 0;
  for (std::size_t i = 0; i < region; ++i) {
    offset += ring > 0 ? ring * ring_step(i) : round_up(region_bytes[i] * slice, 256);
  }
  return offset;
}

std::size_t Schedule::partials_offset() const {
  std::size_t counters = 0;
  for (const Chain& chain : chains) {
    counters = std::max(counters, chain.chunks(slice) * chain.length());
  }
  return counters_offset() + round_up(counters * Chain::counter_bytes, 256);
}

std::size_t Schedule::scratch_bytes() const {
  const std::size_t number = precision == Precision::f32 ? 4 : 8;
  return partials_offset() +
         (reducer() ? reducer()->most_series * reducer()->row_numbers() * number : 0);
}

std::string Schedule::describe() const {
  std::string text;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    text += fmt::format("pass {}, {}\n", i + 1, passes[i].describe());
  }
  for (const Chain& chain : chains) {
    text += fmt::format("passes {} to {} share a launch", chain.begin + 1, chain.end);
    if (chain.chunk > 0) {
      text += fmt::format(", and take {} {} at a time", chain.chunk,
                          chain.units_a_member > 1 ? "of the planes" : "of the batch");
    }
    text += '\n';
  }
  if (scratch_bytes() > 0) text += fmt::format("scratch: {} bytes\n", scratch_bytes());
  if (slice < members) text += fmt::format("the batch of {} runs {} at a time\n", members, slice);
  return text;
}

}  // namespace grism::plan
