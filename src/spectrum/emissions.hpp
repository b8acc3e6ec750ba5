#pragma once

#include <list>

#include "spectrum/track.hpp"

namespace grism::spectrum {

struct Emission {
  enum class State { open, over, withdrawn };

  std::uint64_t id = 0;
  /// One that is withdrawn has turned out to be a part of another.
  State state = State::open;
  /// In rows.
  double start = 0, end = 0;
  /// In bins: the edges of 99% of its power, and its middle.
  double low = 0, high = 0, middle = 0;
  Track::Peak peak;
};

/// Joins what stands above the noise in sifted rows into emissions.
///
/// Each row is cut into lobes at its deep valleys. A lobe goes to the track that has lately claimed
/// its bins, or begins one. That leaves too many tracks rather than too few, and they are joined
/// once their histories show a sideband, a click or the other tone of FSK.
class EmissionFinder {
 public:
  /// An emission is over after `hold_off` rows without it. Tones of FSK lie within `widest_shift`.
  EmissionFinder(std::size_t bins, const Sensitivity& sensitivity, std::uint64_t hold_off,
                 std::size_t widest_shift);

  /// Every row, in order.
  void add(const SiftedRow& row);
  /// Ends all emissions.
  void finish();
  /// Those that have ended since the last call, and then the open ones that are `settling` rows
  /// old.
  std::vector<Emission> take();

  static constexpr std::uint64_t settling = 24;

 private:
  struct Entry : Track {
    std::uint64_t id = 0, next_review = 0;
    std::uint64_t reviewed_at = 0;  ///< An age.
    bool announced = false, judged = false, gone = false;
    /// Strong rows in which it lay in the skirts of its `host`, and in which it touched its `mate`
    /// at about the same level.
    std::uint64_t shadowed_rows = 0, touching_rows = 0;
    Entry *host = nullptr, *mate = nullptr;
    /// Whether it was ever another's host or mate, as the many blips of noise never are.
    bool linked = false;
    /// While it is steady: its usual level in the bins of `extent`.
    Run extent;
    std::vector<float> levels;
    /// What the present row has given it so far.
    float row_power = 0, row_peak = 0;
    /// Whether that is more than its skirts, which others could have filled.
    bool present = false;
  };
  struct Claim {
    Entry* entry = nullptr;
    std::uint64_t until = 0;
    /// How strong it has lately been there.
    float level = 0;
  };
  /// Bins of the present row that go to one entry.
  struct Part {
    Entry* entry = nullptr;
    Run bins;
    std::size_t peak_bin = 0;
    float peak = 0;
    /// Of a core: the highest level of its claims.
    float claimed = 0;
  };

  enum class Kinship { pieces, skirt, tones };

  Entry* owner(std::size_t bin) const;
  void claim(Entry& entry, std::size_t bin, float level);
  bool marginal(const Entry& entry) const;

  void take_out_steady(Entry& entry);
  void share_lobes(Run run);
  void find_cores(Run lobe);
  bool gives_way(const Part& core, float peak);
  void join_cores();
  void share(Run lobe);
  void give(const Part& core, Run bins);
  void credit(Entry& entry, Run bins, std::span<const float> snr);
  void note_mate(std::size_t part);
  void note_host(std::size_t part);
  void end_row(Entry& entry);

  bool belongs_to_host(const Entry& entry) const;
  void review(Entry& entry);
  /// Returns the one that is left, which is the stronger, or `a` if `b` is its skirt.
  Entry& merge(Entry& a, Entry& b, Kinship kinship);
  void retire(Entry& entry, Emission::State state, Entry* heir = nullptr);
  static Emission emission_of(const Entry& entry, Emission::State state);

  const float high_, low_;
  const std::uint64_t hold_off_;
  const std::size_t widest_shift_;
  SiftedRow row_;
  std::list<Entry> entries_;
  std::uint64_t ids_ = 0;
  std::vector<Claim> claims_;
  std::vector<Emission> ended_;
  /// Room for the work on one row.
  std::vector<Part> parts_, cores_;
  std::vector<Run> runs_;
  std::vector<float> taken_, nearby_;
};

}  // namespace grism::spectrum
