#pragma once

#include <compare>

#include "plan/view.hpp"

namespace grism::plan {

/// Forward passes decimate in frequency and inverse ones in time, so each is the other's mirror.
/// `through` is forward, a product with a spectrum, and inverse.
enum class Flow { forward, inverse, through };

/// What a pass or a chain of passes must do, as far as that bears on its speed.
struct Job {
  std::size_t length = 1;
  Flow flow = Flow::forward;
  Precision precision = Precision::f32;
  /// The time side is real, and the frequency side holds `length / 2 + 1` elements.
  bool real = false;
  /// On this side, neighbouring lines lie closer in memory than a line's own elements.
  bool time_across = false, frequency_across = false;
  /// It follows another pass along the same axis, and so applies a `Twist`.
  bool twisted = false;
  /// `Accumulator::size`
  std::size_t state = 0;
  /// Elements in one launch, roughly.
  std::size_t points = 1;
  /// It writes across, to rows that start anywhere, so groups share sectors of memory.
  bool ragged = false;
  /// The length of a second axis that the same kernel transforms. A line is then a whole plane.
  std::size_t height = 1;

  std::size_t point_bytes() const { return precision == Precision::f32 ? 8 : 16; }
  std::string label() const;
  auto operator<=>(const Job&) const = default;
};

/// How one kernel does its job. Tuning chooses among these.
struct Scheme {
  enum class Method { direct, rader, bluestein };

  Method method = Method::direct;
  /// Their product is the length, or that of Rader's or Bluestein's convolution. For a plane,
  /// those of its height follow.
  std::vector<std::size_t> radices;
  /// For each work-group.
  std::size_t lines = 1, items = 1;
  /// One work-item holds all the group's lines in the lanes of its vectors: the shape for CPUs.
  bool vectors = false;
  /// This side is copied between memory and the tile, not read or written by butterflies.
  bool time_staged = false, frequency_staged = false;
  /// For a line a little longer than the tile: this many values of digit 0 wait in registers,
  /// and the other digits are swept for half of its values at a time.
  std::size_t parked = 0;

  std::size_t length() const;
  std::string label() const;
};

/// The factors that join the passes of a long transform. The axis is a matrix of `rows` by
/// `columns` (or many in a row), and each element is multiplied by root(row·column, rows·columns).
struct Twist {
  std::size_t rows = 1, columns = 1;
};

/// An index that a pass runs over, and how it moves one coordinate of each side.
struct Dimension {
  std::size_t length = 1, axis = 0;
  std::size_t time_step = 1, frequency_step = 1;
};

/// One kernel: a transform along `line` for every index of `loops`.
struct Pass {
  Job job;
  Scheme scheme;
  Dimension line;
  /// Fastest first.
  std::vector<Dimension> loops;
  /// The last loop is the batch, whose length and start come with each launch.
  bool sliced = false;
  View in, out;
  /// For `through`; it has the time side's coordinates.
  std::optional<View> spectrum = {};
  std::optional<Twist> twist = {};
  /// Of a plane's height.
  std::optional<std::size_t> second_axis = {};

  /// Whether a group's lines share every index but that of the first loop.
  bool groups_follow_first_loop() const;
  /// Of one launch over `members` of the batch.
  std::size_t lines(std::size_t members) const;
  std::size_t groups(std::size_t members) const;
  std::string describe() const;
};

/// The passes of a plan, in order.
struct Schedule {
  std::vector<Pass> passes;
  Precision precision = Precision::f32;
  bool wide_indices = false;
  /// The input and the output may be the same memory.
  bool in_place = false;
  /// All passes run on `slice` members of the batch before they run on the next ones.
  std::size_t members = 1, slice = 1;
  /// The size of each scratch region for one member.
  std::vector<std::size_t> region_bytes;
  /// As the cost model expects it.
  double cost = 0;

  /// Where a region starts; one past the last region, the size of the whole scratch.
  std::size_t region_offset(std::size_t region) const;
  std::size_t scratch_bytes() const { return region_offset(region_bytes.size()); }
  std::string describe() const;
};

}  // namespace grism::plan
