// How rows are shared among tracks. How tracks are joined and ended is in emissions_review.cpp.
#include "spectrum/emissions.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace grism::spectrum {
namespace {

/// Ratios of power. A valley this deep parts two lobes.
constexpr float valley_depth = 10;
/// A track claims the bins within this of its peak, so not its skirts.
constexpr float core_depth = 30;
/// What is so much stronger than a track is not that track.
constexpr float leap = 8;
/// What a claim keeps of its level from one row to the next.
constexpr float fading = 0.9F;

/// A track is steady after so many calm rows. What then appears on top of it is another emission.
/// One that was there from the start is most likely a spur, and needs fewer.
constexpr std::uint64_t calm_for_steady = 24, calm_for_spur = 5;
/// Bins. A steady track may spread by the first in a row, and another goes on behind the second.
constexpr std::size_t steady_margin = 2, widest_bridge = 24;
/// Bins. Lobes within the first are neighbours, and sidebands lie within the second.
constexpr std::size_t near_bins = 6, sideband_bins = 96;
constexpr std::size_t most_sidelobes = 32;

std::size_t strongest_in(std::span<const float> snr, Run run) {
  return std::max_element(snr.begin() + run.first, snr.begin() + run.end) - snr.begin();
}

Run widened(Run run, std::size_t margin, std::size_t bins) {
  return {run.first - std::min(run.first, margin), std::min(run.end + margin, bins)};
}

std::ptrdiff_t gap_between(Run a, Run b) {
  return static_cast<std::ptrdiff_t>(std::max(a.first, b.first) - std::min(a.end, b.end));
}

}  // namespace

EmissionFinder::EmissionFinder(std::size_t bins, const Sensitivity& sensitivity,
                               std::uint64_t hold_off, std::size_t widest_shift)
    : high_(sensitivity.high),
      low_(sensitivity.low),
      hold_off_(hold_off),
      widest_shift_(widest_shift),
      claims_(bins) {}

EmissionFinder::Entry* EmissionFinder::owner(std::size_t bin) const {
  return claims_[bin].until >= row_.number ? claims_[bin].entry : nullptr;
}

void EmissionFinder::claim(Entry& entry, std::size_t bin, float level) {
  const Claim old = owner(bin) == &entry ? claims_[bin] : Claim();
  claims_[bin] = {&entry, std::max(row_.number + hold_off_ + 1, old.until),
                  std::max(level, fading * old.level)};
}

/// Noise breaks such a signal into pieces.
bool EmissionFinder::marginal(const Entry& entry) const {
  return entry.usual_peak < 4 * low_;
}

void EmissionFinder::add(const SiftedRow& row) {
  row_ = row;
  if (row.runs.empty() && entries_.empty()) return;
  parts_.clear();
  for (Entry& entry : entries_) {
    if (!entry.levels.empty()) take_out_steady(entry);
  }
  const std::size_t steady = parts_.size();
  if (steady > 0) {
    runs_.clear();
    for (const Run& run : row.runs) find_runs(row.snr, run, low_, runs_);
  }
  for (const Run& run : steady > 0 ? runs_ : row.runs) share_lobes(run);
  if (parts_.size() > 1) {
    std::erase_if(parts_, [](const Part& part) { return part.entry->gone; });
    std::ranges::sort(parts_, {}, [](const Part& part) { return part.bins.first; });
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      if (parts_[part].peak < high_) continue;
      note_mate(part);
      note_host(part);
    }
  }
  for (const Part& part : parts_) end_row(*part.entry);
  for (Entry& entry : entries_) {
    if (!entry.gone && row.number >= entry.next_review) review(entry);
  }
  entries_.remove_if([](const Entry& entry) { return entry.gone; });
}

/// Gives a steady track the bins that its usual levels explain, and removes them from the row.
void EmissionFinder::take_out_steady(Entry& entry) {
  const std::span<float> snr = row_.snr;
  const auto [first, end] = entry.extent;
  std::vector<float>& levels = entry.levels;
  entry.profile.cover(entry.extent);
  if (std::reduce(&snr[first], &snr[end - 1] + 1) < entry.usual_power / 4) {
    // It may only be pausing, and needs back the bins that a weaker one had behind it.
    for (std::size_t bin = first; bin < end; ++bin) {
      const Entry* other = owner(bin);
      const float least = std::max(entry.usual_peak / core_depth, other ? other->usual_peak : low_);
      if (levels[bin - first] > least) claim(entry, bin, levels[bin - first]);
    }
    entry.calm_rows = 0;
    return levels.clear();
  }
  nearby_.resize(levels.size());
  taken_.resize(levels.size());
  for (std::size_t i = 0; i < levels.size(); ++i) {
    nearby_[i] = std::max(
        {levels[i - (i > 0 ? 1 : 0)], levels[i], 1.0F, levels[std::min(i + 1, levels.size() - 1)]});
  }
  std::size_t unexplained_end = first;
  const auto remove_up_to = [&](std::size_t stop) {
    const std::size_t start = std::exchange(unexplained_end, stop + 1);
    const bool narrow = start > 0 && stop < snr.size() && stop - start <= widest_bridge;
    const float behind = narrow ? std::min(snr[start - 1], snr[stop]) : 0;
    for (std::size_t bin = start; bin < stop; ++bin) {
      snr[bin] = std::min(snr[bin], behind > low_ ? behind : 0);
      if (snr[bin] > 0 && owner(bin) == &entry) claims_[bin] = {};
    }
  };
  for (std::size_t bin = first, i = 0; bin < end; ++bin, ++i) {
    const Entry* other = owner(bin);
    const bool shared = other != nullptr && other != &entry && other->strong_rows > 0;
    const bool explained = snr[bin] < (shared ? 3 : std::max(high_, 10.0F)) * nearby_[i];
    taken_[i] = explained ? snr[bin] : levels[i];
    if (!explained) {
      if (other == &entry && levels[i] > low_) claims_[bin] = {};
      remove_up_to(bin);
    } else if (!shared) {
      // Quick to rise, so that it follows a carrier that drifts.
      levels[i] += (snr[bin] - levels[i]) * (snr[bin] > levels[i] ? 0.25F : 0.03F);
      if (snr[bin] > std::max(low_, entry.usual_peak / core_depth)) claim(entry, bin, snr[bin]);
    }
  }
  remove_up_to(end);
  credit(entry, entry.extent, taken_);
  entry.present = true;

  const auto counts = [&](float level) { return level > 0.75F * low_; };
  const std::size_t below = std::ranges::find_if(levels, counts) - levels.begin();
  if (below == levels.size()) return levels.clear();
  const std::size_t above = std::find_if(levels.rbegin(), levels.rend(), counts) - levels.rbegin();
  entry.extent = widened({first + below, end - above}, steady_margin, snr.size());
  if (entry.extent.first < first) levels.insert(levels.begin(), first - entry.extent.first, 0);
  if (entry.extent.first > first) {
    levels.erase(levels.begin(), levels.begin() + (entry.extent.first - first));
  }
  levels.resize(entry.extent.size());
}

void EmissionFinder::share_lobes(Run run) {
  const std::span<const float> snr = row_.snr;
  std::size_t first = run.first, valley = first;
  float peak = 0;
  for (std::size_t bin = run.first; bin < run.end; ++bin) {
    if (std::min(peak, snr[bin]) > valley_depth * std::max(snr[valley], 1.0F)) {
      share({std::exchange(first, valley), valley});
      peak = 0;
    }
    if (snr[bin] > peak || snr[bin] < snr[valley]) valley = bin;
    peak = std::max(peak, snr[bin]);
  }
  share({first, run.end});
}

/// Lists the stretches of a lobe that tracks have claimed, each with its strongest bin.
void EmissionFinder::find_cores(Run lobe) {
  const std::span<const float> snr = row_.snr;
  cores_.clear();
  const auto [first, end] = widened(lobe, 1, snr.size());
  for (std::size_t place = first; place < end; ++place) {
    Entry* const entry = owner(place);
    const std::size_t bin = std::clamp(place, lobe.first, lobe.end - 1);
    if (entry == nullptr || (bin != place && !cores_.empty())) continue;
    if (cores_.empty() || cores_.back().entry != entry) cores_.push_back({entry, {bin}, bin});
    Part& core = cores_.back();
    core.bins.end = bin + 1;
    core.claimed = std::max(core.claimed, claims_[place].level);
    if (snr[bin] > core.peak) core.peak = snr[bin], core.peak_bin = bin;
  }
}

/// A skirt, a blip of noise, or the click with which a signal begins, has no claim to what is far
/// stronger. `peak` is the lobe's.
bool EmissionFinder::gives_way(const Part& core, float peak) {
  Entry& entry = *core.entry;
  if (entry.gone) return true;
  const bool outshone = core.peak > std::max(high_, leap * core.claimed);
  if (entry.rows > 0 && (entry.strong_rows == 0 ? peak > std::max(high_, leap * entry.usual_peak)
                                                : outshone && entry.rows <= 2)) {
    retire(entry, Emission::State::withdrawn);
    return true;
  }
  return outshone && (leap * core.claimed < entry.usual_peak || entry.strong_rows <= 2 ||
                      2 * entry.shadowed_rows > entry.strong_rows);
}

/// Noise has parted the weak tracks that share a lobe.
void EmissionFinder::join_cores() {
  for (std::size_t i = 1; i < cores_.size(); ++i) {
    Entry *a = cores_[i - 1].entry, *b = cores_[i].entry;
    if (a == b || a->rows == 0 || b->rows == 0) continue;
    if (a->strong_rows < b->strong_rows) std::swap(a, b);
    Entry* heir = a;
    if (marginal(*a) && marginal(*b)) {
      heir = &merge(*a, *b, Kinship::pieces);
    } else if (b->strong_rows == 0) {
      retire(*b, Emission::State::withdrawn, a);
    }
    for (Part& core : cores_) core.entry = core.entry->gone ? heir : core.entry;
  }
}

/// Cuts a lobe at the lowest bins between the cores in it.
void EmissionFinder::share(Run lobe) {
  const std::span<const float> snr = row_.snr;
  const std::size_t peak_bin = strongest_in(snr, lobe);
  const float peak = snr[peak_bin];
  find_cores(lobe);
  std::erase_if(cores_, [&](const Part& core) { return gives_way(core, peak); });
  std::erase_if(cores_, [](const Part& core) { return core.entry->gone; });
  join_cores();
  // Tracks that lie only on its skirts leave its peak to a new one.
  if (std::ranges::none_of(cores_, [&](const Part& core) { return leap * core.peak > peak; })) {
    Entry& entry = entries_.emplace_back();
    entry.id = ++ids_;
    entry.next_review = row_.number + 1;
    cores_.insert(std::ranges::upper_bound(cores_, peak_bin, {}, &Part::peak_bin),
                  {&entry, {peak_bin, peak_bin + 1}, peak_bin});
  }
  std::size_t first = lobe.first;
  for (std::size_t i = 0; i + 1 < cores_.size(); ++i) {
    Part &core = cores_[i], &next = cores_[i + 1];
    if (next.entry == core.entry) {
      next.bins.first = core.bins.first;
      next.claimed = std::max(next.claimed, core.claimed);
      continue;
    }
    const std::size_t to = next.bins.first, from = std::min(core.bins.end, to);
    const std::size_t end = std::min_element(&snr[from], &snr[to] + 1) - snr.data();
    if (end > first) give(core, {std::exchange(first, end), end});
  }
  give(cores_.back(), {first, lobe.end});
}

/// Gives bins around a core to its track, which claims the stronger ones.
void EmissionFinder::give(const Part& core, Run bins) {
  const std::span<const float> snr = row_.snr;
  Entry& entry = *core.entry;
  // Another's click can lift a whole stretch of the row, which this track must not spread over.
  if (entry.rows > 2 &&
      std::reduce(&snr[bins.first], &snr[bins.end - 1] + 1) > 2 * entry.usual_power) {
    const Run near = widened(core.bins, 2 + core.bins.size() / 4, snr.size());
    bins = {std::max(bins.first, near.first), std::min(bins.end, near.end)};
    if (bins.first >= bins.end) return;
  }
  const float peak = snr[strongest_in(snr, bins)];
  const bool skirt = core_depth * core.claimed < entry.usual_peak;
  // Neither noise nor another's skirt may keep a strong track going.
  const float least =
      std::max(std::min(entry.usual_peak / 1000, 1e6F), std::min(high_, entry.usual_peak / 4));
  entry.present |= !skirt && peak >= least;
  if (!entry.present && (!skirt || entry.last_row + 2 < row_.number)) return;
  credit(entry, bins, snr.subspan(bins.first, bins.size()));
  for (std::size_t bin = bins.first; bin < bins.end; ++bin) {
    if (snr[bin] > std::max(low_, peak / core_depth)) claim(entry, bin, snr[bin]);
  }
}

void EmissionFinder::credit(Entry& entry, Run bins, std::span<const float> snr) {
  const std::size_t peak_bin = bins.first + strongest_in(snr, {0, snr.size()});
  const float peak = snr[peak_bin - bins.first];
  entry.row_power += entry.profile.add(bins.first, snr);
  entry.row_peak = std::max(entry.row_peak, peak);
  if (peak > entry.peak.snr) entry.peak = {peak, row_.noise(peak_bin)};
  parts_.push_back({&entry, bins, peak_bin, peak});
}

/// Notes whether a part touches its like.
void EmissionFinder::note_mate(std::size_t index) {
  const Part& own = parts_[index];
  Entry& entry = *own.entry;
  for (const std::size_t i : {index + 1, index - 1}) {
    if (i >= parts_.size() || parts_[i].entry == &entry) continue;
    const Part& other = parts_[i];
    const std::ptrdiff_t gap = gap_between(other.bins, own.bins);
    // The lines of a comb begin together, and may differ more.
    const bool twins = entry.first_row > 2 && entry.first_row + 1 - other.entry->first_row <= 2;
    if (-gap > std::ptrdiff_t{2 * steady_margin} || gap > (twins ? std::ptrdiff_t{near_bins} : 2) ||
        !are_within(own.peak, other.peak, twins ? 16 : 4)) {
      continue;
    }
    // A majority vote.
    if (entry.touching_rows == 0 || entry.mate == nullptr) {
      entry.mate = other.entry;
      entry.mate->linked = true;
      entry.touching_rows = 0;
    }
    entry.touching_rows += entry.mate == other.entry ? 1 : -1;
    return;
  }
}

/// Notes whether a part lies in the skirts of a stronger one: at the end of a chain of sidelobes,
/// or opposite another sideband.
void EmissionFinder::note_host(std::size_t index) {
  const Part& own = parts_[index];
  Entry& entry = *own.entry;
  if (own.peak < entry.row_peak) return;
  const std::size_t count = parts_.size();
  const auto within = [&](const Part& a, const Part& b, std::size_t reach) {
    return gap_around(a.bins, b.bins, row_.snr.size()) <= reach;
  };
  const Part* host = nullptr;
  for (const std::size_t step : {std::size_t{1}, count - 1}) {
    bool chained = true;
    const Part* summit = &own;
    for (std::size_t steps = 1; steps < std::min(count, most_sidelobes); ++steps) {
      const Part& inner = parts_[(index + (steps - 1) * step) % count];
      const Part& other = parts_[(index + steps * step) % count];
      const std::size_t lobe = std::min(other.bins.size(), inner.bins.size());
      // Sidelobes rise towards their signal, so a far weaker one on the way is not of this chain.
      const bool dips = leap * other.peak < own.peak && 3 * other.bins.size() > own.bins.size();
      chained = chained && !dips && within(inner, other, std::max(near_bins, lobe));
      if (!chained && !within(own, other, sideband_bins)) break;
      // What lies beyond the next valley is another signal's.
      if (summit->peak > std::max(leap * own.peak, core_depth * other.peak)) break;
      if (other.peak > summit->peak) summit = &other;
      if (other.entry == &entry || other.peak <= (host != nullptr ? host : &own)->peak) continue;
      if (entry.rows > 2 && other.entry->first_row > entry.first_row + 2 && !marginal(entry))
        continue;
      // A steady signal does not click, though noise may lift its fringe.
      const bool calm = other.entry->calm_rows >= calm_for_steady &&
                        other.entry->row_power > 0.9F * other.entry->usual_power;
      if (calm && entry.rows < 3 && own.peak > 2 * high_) continue;
      const auto mirrors = [&](const Part& image) {
        const std::size_t place = 2 * other.peak_bin - own.peak_bin;
        return place + 1 >= image.bins.first && place <= image.bins.end &&
               are_within(image.peak, own.peak, 4);
      };
      if (chained || std::ranges::any_of(parts_, mirrors)) host = &other;
    }
  }
  if (host == nullptr) return;
  ++entry.shadowed_rows;
  entry.host = host->entry;
  entry.host->linked = true;
}

void EmissionFinder::end_row(Entry& entry) {
  if (entry.gone || entry.row_peak == 0) return;
  const float peak = std::exchange(entry.row_peak, 0);
  const float power = std::exchange(entry.row_power, 0);
  if (!std::exchange(entry.present, false)) return;
  entry.add(row_.number, power, peak);
  if (peak >= high_) ++entry.strong_rows;
  entry.judged = false;
  const std::uint64_t needed = entry.first_row == 0 ? calm_for_spur : calm_for_steady;
  if (entry.calm_rows < needed || entry.strong_rows == 0 || !entry.levels.empty()) return;
  Run all = {SIZE_MAX, 0};
  for (const Part& part : parts_) {
    if (part.entry != &entry) continue;
    all = {std::min(all.first, part.bins.first), std::max(all.end, part.bins.end)};
  }
  entry.extent = widened(all, steady_margin, row_.snr.size());
  entry.levels.resize(entry.extent.size());
  for (const Part& part : parts_) {
    if (part.entry != &entry) continue;
    std::ranges::copy(row_.snr.subspan(part.bins.first, part.bins.size()),
                      &entry.levels[part.bins.first - entry.extent.first]);
  }
}

}  // namespace grism::spectrum
