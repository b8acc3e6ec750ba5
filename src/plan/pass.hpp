#pragma once

#include "plan/sweeps.hpp"
#include "plan/view.hpp"

namespace grism::plan {

/// The twiddle factors between two passes of the four-step algorithm. The axis is a matrix of
/// `rows` by `columns` (or many in a row), and each element is multiplied by
/// root(row·column, rows·columns).
struct OuterTwiddle {
  std::size_t rows = 1, columns = 1;

  bool operator==(const OuterTwiddle&) const = default;
};

/// An index that a pass runs over, and how it moves one coordinate of each side.
struct Dimension {
  std::size_t length = 1, axis = 0;
  std::size_t time_step = 1, frequency_step = 1;

  bool operator==(const Dimension&) const = default;
};

/// One kernel: a transform along `line` for every index of `loops`. Equal passes have equal source.
struct Pass {
  Job job;
  Scheme scheme;
  Dimension line;
  /// Fastest first.
  std::vector<Dimension> loops;
  /// The last loop's length comes with each launch. It is the batch, or a reduction's series.
  bool sliced = false;
  View in, out;
  /// For a round trip; it has the time side's coordinates.
  std::optional<View> spectrum = {};
  std::optional<OuterTwiddle> outer_twiddle = {};
  /// Of a plane's height.
  std::optional<std::size_t> second_axis = {};
  /// For a reduction: the indices that tell its terms apart, fastest first, and the batch last.
  std::vector<Dimension> terms = {};

  // `Schedule::fix_kernels` sets the rest.
  Tile tile = {};
  /// Its tile leaves a unit no room for a second group.
  bool fills_unit = false;
  /// The last group takes the first lines.
  bool backwards = false;
  /// A CPU's work-group does the work of this many in turn, since starting one has its cost.
  std::size_t turns = 1;
  /// On a GPU, a group prefetches the input of the one that starts this many after it, unless 0.
  std::size_t prefetch_distance = 0;
  bool wide_indices = false, ptx = false;
  /// The input and the output may be the same memory.
  bool in_place = false;
  /// The tables are not `restrict`, so the compiler loads them again after each barrier.
  bool reloads_tables = false;

  /// Whether a group's lines share every index but that of the first loop.
  bool groups_follow_first_loop() const;
  /// Whether a group's lines share the index of the last loop: their member, or their series.
  bool groups_share_last_loop() const { return scheme.lines == 1 || groups_follow_first_loop(); }
  /// Whether a line's elements are neighbours in the memory of one side.
  bool is_contiguous(const Storage& memory, bool frequency_side) const;
  /// Of one launch, whose last loop has the length `count` if it is `sliced`.
  std::size_t lines(std::size_t count) const;
  std::size_t groups(std::size_t count) const;
  /// Such as "forward 1024 as 32x32, 4 lines on 128 items". It holds no text of a user's.
  std::string summary() const;
  std::string describe() const;
  bool operator==(const Pass&) const = default;
};

/// Neighbouring passes that one launch runs, each trailing the one before it, so that what they
/// hand over stays in the cache.
///
/// The data is a row of independent units: members of the batch, or planes of a volume. They are
/// taken a chunk at a time, and a group waits until the pass before it has finished that chunk. The
/// launch's groups form steps, each with a share of every pass, and a pass runs `lag` steps behind
/// the one before it. So a group only waits for earlier ones, which are running or done.
struct Chain {
  /// Of the schedule's passes.
  std::size_t begin = 0, end = 0;
  std::size_t units_a_member = 1;
  /// In units. 0 makes all of a launch one chunk and one step, for data that fits the cache whole.
  std::size_t chunk = 0;
  std::size_t steps_a_chunk = 1, lag = 0;
  /// The scratch holds this many chunks, and is reused in turn. 0 gives each member its own.
  std::size_t ring = 0;

  /// A counter takes a sector of its own.
  static constexpr std::size_t counter_bytes = 32;

  std::size_t length() const { return end - begin; }
  std::size_t chunks(std::size_t members) const;
  /// That a pass has in one chunk, and in one step.
  std::size_t chunk_groups(const Pass& pass) const;
  std::size_t step_groups(const Pass& pass) const;
};

/// The passes of a plan, in order.
struct Schedule {
  std::vector<Pass> passes;
  /// In order. A pass that is in none has a launch of its own.
  std::vector<Chain> chains = {};
  Precision precision = Precision::f32;
  bool wide_indices = false;
  /// All passes run on `slice` members of the batch before they run on the next ones.
  std::optional<std::size_t> batch_axis = {};
  std::size_t members = 1, slice = 1;
  /// The slice for scratch that is a ring, and so does not grow with it.
  std::size_t ring_slice = 1;
  /// The size of each scratch region for one member. Counters and partial results follow them.
  std::vector<std::size_t> region_bytes = {};
  /// As the cost model expects it.
  double cost = 0;

  /// Makes the choices that were not needed to weigh this schedule against others.
  void fix_kernels(const Limits& limits, bool in_place);

  const std::optional<Reducer>& reducer() const { return passes.back().out.reducer; }
  /// One for each kernel: the chains, and one of a single pass for each other pass.
  std::vector<Chain> launches() const;
  /// Of one launch over `count` members or series.
  std::size_t groups(const Chain& launch, std::size_t count) const;

  /// The bytes of a region that one chunk of a ring takes.
  std::size_t ring_step(std::size_t region) const;
  std::size_t region_offset(std::size_t region) const;
  std::size_t counters_offset() const { return region_offset(region_bytes.size()); }
  std::size_t partials_offset() const;
  std::size_t scratch_bytes() const;
  std::string describe() const;
};

}  // namespace grism::plan
