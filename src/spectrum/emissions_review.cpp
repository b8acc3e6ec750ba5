// How tracks are joined and ended. How rows are shared among them is in emissions.cpp.
#include <algorithm>
#include <cmath>
#include <utility>

#include "spectrum/emissions.hpp"

namespace grism::spectrum {
namespace {

using State = Emission::State;

/// Rows. Edges this close are one edge, and a track that has ended waits so long for its parts.
constexpr std::uint64_t together = 2;
/// A track is compared with the others at this age, and ever less often until the second.
constexpr std::uint64_t first_review = 16, last_review = 4096;
/// The first sidelobe of square pulses is 13 dB down.
constexpr float sidelobe = 4;
/// In bins: how far a click reaches, and the width of a plain carrier. Sidelobes reach so many
/// times as far as a signal is wider than that.
constexpr std::size_t click_bins = 96, carrier_bins = 5, sidelobe_reach = 12;

bool are_together(std::uint64_t a, std::uint64_t b, std::uint64_t slack = together) {
  return std::max(a, b) - std::min(a, b) <= slack;
}

bool lies_within(const Track& inner, const Track& outer, std::uint64_t slack) {
  return inner.first_row + slack >= outer.first_row && inner.last_row <= outer.last_row + slack;
}

/// The bins that hold nearly all of its power.
Run body_of(const Track& track) {
  return {static_cast<std::size_t>(std::floor(track.profile.quantile(0.02) + 0.5)),
          std::min(static_cast<std::size_t>(track.profile.quantile(0.98) + 1.5),
                   track.profile.bins().end)};
}

/// Whether the weaker is a click at an edge of the stronger, or the last of its sidelobes to show.
/// Neither need lie beside it in any one row.
bool is_stray_from(const Track& weak, const Track& strong, bool marginal, std::uint64_t slack,
                   std::size_t bins) {
  if (sidelobe * weak.peak.snr > strong.peak.snr || !lies_within(weak, strong, slack)) return false;
  const std::size_t gap = gap_around(weak.profile.bins(), strong.profile.bins(), bins);
  if (weak.strong_rows <= together && gap <= click_bins &&
      (are_together(weak.first_row, strong.first_row) ||
       are_together(weak.last_row, strong.last_row))) {
    return true;
  }
  if (!marginal) return false;
  // The stronger has shown sidelobes, and they reach nearly as far.
  const Run body = body_of(strong), all = strong.profile.bins();
  const std::size_t distance = gap_around(body_of(weak), body, bins);
  return distance > 0 && body.size() > carrier_bins && 2 * all.size() > 3 * body.size() &&
         gap <= all.size() / 2 && distance <= sidelobe_reach * (body.size() - carrier_bins);
}

/// Whether two that start and end together are lines of one comb, or the halves of FSK whose keying
/// is too quick for the rows to show.
bool are_halves(const Track& a, const Track& b, std::size_t bins) {
  if (!are_together(a.first_row, b.first_row) || !are_together(a.last_row, b.last_row))
    return false;
  const Run one = body_of(a), other = body_of(b);
  const std::size_t gap = gap_around(one, other, bins);
  return gap < carrier_bins ||
         (are_within(a.peak.snr, b.peak.snr, 3) && gap <= std::max(one.size(), other.size()) &&
          std::min(one.size(), other.size()) > carrier_bins);
}

}  // namespace

bool EmissionFinder::belongs_to_host(const Entry& entry) const {
  if (entry.host == nullptr || 2 * entry.shadowed_rows < entry.strong_rows) return false;
  const Entry& host = *entry.host;
  const bool over = entry.last_row + hold_off_ < row_.number;
  // Noise blurs the edges of what is marginal.
  const std::uint64_t slack = together + (marginal(entry) ? hold_off_ : 0);
  if (!lies_within(entry, host, slack)) return false;
  const bool flickers = 2 * entry.strong_rows < entry.last_row - entry.first_row;
  if ((over && entry.strong_rows <= together) || (flickers && marginal(entry))) return true;
  return sidelobe * entry.peak.snr < host.peak.snr &&
         (are_together(entry.first_row, host.first_row) ||
          (over && are_together(entry.last_row, host.last_row, 2 * together)));
}

void EmissionFinder::review(Entry& entry) {
  // Noise leaves many lone weak rows, which are not worth waiting for.
  const bool lone = entry.rows <= 1 && entry.strong_rows == 0;
  const std::uint64_t over_at = entry.last_row + (lone ? together : hold_off_) + 1;
  const std::uint64_t age = row_.number - entry.first_row;
  const bool over = row_.number >= over_at;
  if (over && (entry.judged || entry.strong_rows == 0)) return retire(entry, State::over);
  entry.next_review = over ? row_.number + together + 1 : over_at;
  const std::uint64_t due = std::max(first_review, 2 * entry.reviewed_at);
  if (!over && due <= last_review) {
    entry.next_review = std::min(over_at, entry.first_row + (age < due ? due : 2 * age));
  }
  if (!over && (age < due || due > last_review)) return;
  entry.reviewed_at = age;
  entry.judged = over;
  if (entry.strong_rows == 0) return;

  const auto join = [&](Entry& other, Kinship kinship) { merge(other, entry, kinship); };
  if (belongs_to_host(entry)) return join(*entry.host, Kinship::skirt);
  if (entry.mate != nullptr && 2 * entry.touching_rows > entry.strong_rows) {
    return join(*entry.mate, Kinship::pieces);
  }
  const std::size_t bins = claims_.size();
  const Run body = body_of(entry);
  // To be there from the first row to the last is no edge in common.
  const bool has_edge = entry.first_row > 0 || !row_.snr.empty();
  for (Entry& other : entries_) {
    if (&other == &entry || other.gone || other.strong_rows == 0) continue;
    if (over &&
        is_stray_from(entry, other, entry.peak.snr < 2 * high_, hold_off_ + together, bins)) {
      return join(other, Kinship::skirt);
    }
    if (gap_around(body, other.profile.bins(), 2 * bins) > widest_shift_) continue;
    if (entry.alternates_with(other) || (over && has_edge && are_halves(entry, other, bins))) {
      return join(other, Kinship::tones);
    }
  }
}

EmissionFinder::Entry& EmissionFinder::merge(Entry& a, Entry& b, Kinship kinship) {
  const bool a_stays = kinship == Kinship::skirt || a.peak.snr >= b.peak.snr;
  Entry &into = a_stays ? a : b, &from = a_stays ? b : a;
  // A skirt says nothing of when its signal starts and ends.
  kinship == Kinship::skirt ? into.profile.add(from.profile) : into.absorb(from);
  into.row_power += from.row_power;
  into.row_peak = std::max(into.row_peak, from.row_peak);
  into.present |= from.present;
  for (Part& part : parts_) part.entry = part.entry == &from ? &into : part.entry;
  // The one that has been known for longer may already have its samples saved.
  if (from.announced && (!into.announced || from.id < into.id)) {
    std::swap(from.id, into.id);
    std::swap(from.announced, into.announced);
  }
  // Its new shape may show more kin, and is not what its steady levels were.
  if (kinship != Kinship::skirt) {
    into.reviewed_at = into.next_review = 0;
    into.judged = false;
    into.levels.clear();
  }
  retire(from, State::withdrawn, &into);
  if (kinship != Kinship::tones) return into;
  // Both tones stay claimed, however long the one is silent.
  into.shadowed_rows = into.touching_rows = 0;
  const Run bins = into.profile.bins();
  for (Claim& claim : std::span(claims_).subspan(bins.first, bins.size())) {
    const bool tone = claim.until + hold_off_ >= row_.number && 30 * claim.level > into.usual_peak;
    if (claim.entry == &into && tone) claim.until = UINT64_MAX / 2;
  }
  return into;
}

void EmissionFinder::retire(Entry& entry, State state, Entry* heir) {
  entry.gone = true;
  if (state == State::over ? entry.strong_rows > 0 : entry.announced) {
    ended_.push_back(emission_of(entry, state));
  }
  const Run bins = entry.profile.bins();
  for (Claim& claim : std::span(claims_).subspan(bins.first, bins.size())) {
    if (claim.entry == &entry) claim.entry = heir;
  }
  if (heir != nullptr) heir->profile.cover(bins);
  if (!entry.linked) return;
  if (heir != nullptr) heir->linked = true;
  for (Entry& other : entries_) {
    for (Entry** link : {&other.host, &other.mate}) {
      if (*link == &entry) *link = heir == &other ? nullptr : heir;
    }
  }
}

void EmissionFinder::finish() {
  row_ = {.number = row_.number + hold_off_ + 1};
  parts_.clear();
  for (bool judging = true; judging;) {
    judging = false;
    for (Entry& entry : entries_) {
      if (entry.gone || entry.judged) continue;
      judging = true;
      review(entry);
    }
  }
  for (Entry& entry : entries_) {
    if (!entry.gone) retire(entry, State::over);
  }
  entries_.clear();
}

std::vector<Emission> EmissionFinder::take() {
  std::vector<Emission> emissions = std::exchange(ended_, {});
  for (Entry& entry : entries_) {
    entry.announced |= entry.strong_rows > 0 && entry.first_row + settling <= row_.number;
    if (entry.announced) emissions.push_back(emission_of(entry, State::open));
  }
  return emissions;
}

Emission EmissionFinder::emission_of(const Entry& entry, State state) {
  const Profile& profile = entry.profile;
  return {.id = entry.id,
          .state = state,
          .start = entry.start(),
          .end = entry.end(),
          .low = profile.quantile(0.005),
          .high = profile.quantile(0.995),
          // Neither stray skirts nor unequal tones move this much.
          .middle = (profile.quantile(0.1) + profile.quantile(0.9)) / 2,
          .peak = entry.peak};
}

}  // namespace grism::spectrum
