#pragma once

#include <cstdint>
#include <vector>

#include "timing/case.hpp"

namespace grism::bench {

/// Single-precision cases that nobody listed: smooth, prime, real, 2-D and 3-D in turn.
/// A seed gives the same cases everywhere.
std::vector<timing::Case> random_cases(std::size_t count, std::uint64_t seed);

/// The same transform in the other direction, and in the other placement.
std::vector<timing::Case> variants_of(const timing::Case& transform);

}  // namespace grism::bench
