#pragma once

#include "codegen/writer.hpp"

/// A group waits for memory in its loads, and leaves memory idle in its butterflies. So it
/// prefetches what will be touched soon: a later group's input and, on a CPU, the output.
namespace grism::codegen {

/// On a CPU, declares where those two start. It comes before the sweeps.
void declare_prefetches(Writer& writer);

/// On a CPU, the share of round `b` of a sweep of butterflies.
void write_prefetches(Writer& writer, const plan::Sweep& sweep);

/// On a GPU, all of it. It comes after the group's own loads.
void prefetch_for_later_group(Writer& writer);

}  // namespace grism::codegen
