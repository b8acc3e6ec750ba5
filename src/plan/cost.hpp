#pragma once

#include <span>

#include "plan/job.hpp"
#include "plan/limits.hpp"

namespace grism::plan {

/// The time that one launch is expected to take, in clock cycles. Only comparisons count.
double cost(const Job& job, const Scheme& scheme, const Limits& limits);

/// The same for the jobs of a chain on a GPU, whose groups share each unit. This also counts the
/// shared cache's work, which `cost` does not. To compare a job on its own, make it a chain of one.
double chain_cost(std::span<const Job> jobs, std::span<const Scheme> schemes, const Limits& limits);

/// The least that any launch over this many points can take.
double least_cost(const Job& job, const Limits& limits);

}  // namespace grism::plan
