#include "plan/chains.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "support/arithmetic.hpp"

namespace grism::plan {
namespace {

/// A counter has 16 bits for the groups of one chunk.
constexpr std::size_t most_groups = 0xFFFF;
/// In 32nds of `Limits::chain_bytes`: one step, and how far the last pass trails the first beyond
/// the chunks that it must wait for. Groups seldom wait if that is more than runs at a time. But a
/// large chunk leaves less of the cache for it, and so does a stage that accesses memory, since it
/// gives the cache no hint.
constexpr std::size_t step_share = 1, slack_share = 16, large_chunk_slack_share = 6,
                      unhinted_slack_share = 10;

std::span<Pass> passes_of(Schedule& schedule, const Chain& chain) {
  return std::span(schedule.passes).subspan(chain.begin, chain.length());
}

/// The most that one of the passes hands to the next for one member.
std::size_t handed_bytes(std::span<const Pass> passes) {
  std::size_t most = 0;
  for (const Pass& pass : passes.first(passes.size() - 1)) {
    const Job& job = pass.job;
    const std::size_t bytes = pass.lines(1) * job.length * job.height * job.point_bytes();
    most = std::max(most, job.real ? bytes / 2 : bytes);
  }
  return most;
}

/// Whether no stage does the first loads or the last stores.
bool ends_in_memory(std::span<const Pass> passes) {
  return passes.front().in.layers.front().memory && passes.back().out.layers.front().memory;
}

/// The slowest loop within one member, unless a group's lines run along it.
std::optional<Dimension> outer_loop(const Pass& pass) {
  const std::size_t loops = pass.loops.size() - (pass.sliced ? 1 : 0);
  if (loops < 2) return {};
  return pass.loops[loops - 1];
}

/// Whether the second pass needs, for each step of its outer loop, only that step of the first.
bool share_planes(const Pass& first, const Pass& second) {
  const std::optional<Dimension> loop = outer_loop(first);
  if (!loop || loop != outer_loop(second) || *loop != Dimension{loop->length, loop->axis} ||
      loop->axis == first.line.axis || loop->axis == second.line.axis) {
    return false;
  }
  // One plane may be written while another is read, so memory that is used twice needs one layout.
  std::vector<Storage> used;
  for (const View* view : {&first.in, &first.out, &second.in, &second.out}) {
    const std::optional<Storage>& memory = view->layers.front().memory;
    if (!memory) continue;
    for (const Storage& other : used) {
      const bool same_buffer =
          other.source == memory->source && other.scratch_region == memory->scratch_region;
      if (same_buffer && other != *memory) return false;
    }
    used.push_back(*memory);
  }
  return true;
}

class Joiner {
 public:
  Joiner(Schedule& schedule, Chooser& chooser) : schedule_(schedule), chooser_(chooser) {}

  /// With `in_chunks`, its units are worked through a few at a time.
  bool join(Chain chain, bool in_chunks) {
    const std::span<Pass> passes = passes_of(schedule_, chain);
    std::vector<Pass> joined(passes.begin(), passes.end());
    std::vector<Job> jobs(joined.size());
    std::ranges::transform(joined, jobs.begin(), &Pass::job);
    const std::vector<Scheme> schemes = chooser_.chain(jobs, in_chunks);
    if (schemes.empty()) return false;
    for (std::size_t i = 0; i < joined.size(); ++i) joined[i].scheme = schemes[i];
    if (in_chunks) divide(chain, joined);
    for (const Pass& pass : joined) {
      const std::size_t groups =
          in_chunks ? chain.chunk_groups(pass) : pass.groups(schedule_.slice);
      if (groups > most_groups || !splits_evenly(chain, pass)) return false;
    }

    for (Pass& pass : std::span(joined).subspan(1)) pass.in.set_caching(Caching::coherent);
    if (in_chunks) {
      joined.front().in.set_caching(Caching::streamed);
      joined.back().out.set_caching(Caching::streamed);
    }
    std::ranges::move(joined, passes.begin());
    schedule_.chains.push_back(chain);
    if (chain.ring > 0 && chain.ring < chain.chunks(schedule_.slice)) {
      schedule_.slice = schedule_.ring_slice;
    }
    return true;
  }

 private:
  /// No group may have lines of two chunks of planes. A chunk of members has groups of its own.
  static bool splits_evenly(const Chain& chain, const Pass& pass) {
    return chain.units_a_member == 1 || pass.groups_follow_first_loop() ||
           pass.lines(1) / chain.units_a_member * chain.chunk % pass.scheme.lines == 0;
  }

  void divide(Chain& chain, std::span<const Pass> passes) const {
    const std::size_t room = chooser_.limits().chain_bytes;
    const std::size_t step_bytes = ceil_div(room * step_share, 32);
    const std::size_t unit_bytes = ceil_div(handed_bytes(passes), chain.units_a_member);
    chain.chunk = std::max<std::size_t>(step_bytes / unit_bytes, 1);
    const auto even = [&](const Pass& pass) { return splits_evenly(chain, pass); };
    while (!std::ranges::all_of(passes, even) && chain.chunk * unit_bytes < 16 * step_bytes) {
      ++chain.chunk;
    }
    const std::size_t chunk_bytes = chain.chunk * unit_bytes;
    const std::size_t share = 4 * chunk_bytes > room   ? large_chunk_slack_share
                              : ends_in_memory(passes) ? slack_share
                                                       : unhinted_slack_share;
    const std::size_t slack_bytes = room * share / 32;
    chain.steps_a_chunk = std::bit_floor(ceil_div(chunk_bytes, step_bytes));
    const std::size_t steps = chain.steps_a_chunk, handovers = chain.length() - 1;
    const std::size_t slack = ceil_div(slack_bytes * steps, chunk_bytes * handovers);
    chain.lag = steps + slack;
    if (chain.units_a_member > 1 || schedule_.region_bytes.empty()) return;
    // The cache writes a large ring out to memory. A chunk's place is free once the last pass has
    // loaded it, and wanted only when the first one stores, so that needs little slack. What is
    // left over in a ring of whole chunks goes to the lag.
    const std::size_t reuse = steps + slack / 4;
    const std::size_t ring = ceil_div(handovers * chain.lag + reuse, steps);
    chain.lag = (ring * steps - reuse) / handovers;
    chain.ring = std::min(ring, chain.chunks(schedule_.slice));
  }

  Schedule& schedule_;
  Chooser& chooser_;
};

}  // namespace

void chain_passes(Schedule& schedule, Chooser& chooser, bool in_place) {
  const std::size_t room = chooser.limits().chain_bytes;
  const std::vector<Pass>& passes = schedule.passes;
  if (room == 0 || passes.size() < 2 || schedule.reducer()) return;
  Joiner joiner(schedule, chooser);
  const Chain whole = {0, passes.size()};
  const std::size_t member_bytes = handed_bytes(passes);
  // The least data is quick enough for launches to matter. More stays in the cache anyway.
  if (member_bytes * schedule.slice <= room / 6) joiner.join(whole, false);
  if (member_bytes * schedule.slice <= 2 * room) return;
  // A stage that accesses memory might read one member where another has been written.
  const bool members_apart = !in_place || ends_in_memory(passes);
  // Scratch is a ring of several members, all of which the cache must hold.
  const std::size_t largest = schedule.region_bytes.empty() ? room : room / 2;
  if (member_bytes <= largest && members_apart && joiner.join(whole, true)) return;

  for (std::size_t i = 0; i + 1 < passes.size() && passes.size() > 2; ++i) {
    if (!share_planes(passes[i], passes[i + 1])) continue;
    const Chain pair = {i, i + 2, outer_loop(passes[i]).value_or(Dimension{}).length};
    const bool fits = handed_bytes(passes_of(schedule, pair)) / pair.units_a_member <= room;
    if (fits && joiner.join(pair, true)) ++i;
  }
}

}  // namespace grism::plan
