#pragma once

#include "codegen/writer.hpp"

namespace grism::codegen {

/// A sweep is written in parts, so that an accumulator can visit the elements that it stores,
/// and parked values can move between the tile and the work-items that own them.
enum class Part { work, begin, end, park };

void write_butterflies(Writer& writer, std::size_t sweep, Part part);
void write_copy(Writer& writer, std::size_t sweep, Part part);

/// Tasks that each work-item takes in a sweep.
std::size_t turns_of(const Writer& writer, const plan::Sweep& sweep);

/// Opens the loop over this work-item's turns `b`, with `u` as the task. Returns its braces.
std::size_t open_tasks(Writer& writer, const plan::Sweep& sweep, bool unroll);

/// Declares the line of task `u`, and returns the braces opened. A line that does not exist is
/// skipped where it would be stored. Elsewhere it repeats the last, so no branch parts the loads,
/// unless there is a load stage.
std::size_t open_line(Writer& writer, bool stores);

/// Zeroes the tile of a group that will skip loads, so no sweep computes on stale memory.
void clear_skipped_lines(Writer& writer);

/// Loads beyond this many points would crowd the registers.
inline constexpr std::size_t most_points_in_flight = 32;

}  // namespace grism::codegen
