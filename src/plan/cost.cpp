#include "plan/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plan/integers.hpp"
#include "plan/sweeps.hpp"
#include "support/arithmetic.hpp"

namespace grism::plan {
namespace {

double real(std::size_t number) {
  return static_cast<double>(number);
}

/// Multiply-adds for each point of a butterfly.
double butterfly_operations(std::size_t radix) {
  static const auto table = [] {
    std::array<double, 65> operations = {};
    for (std::size_t n = 2; n < operations.size(); ++n) {
      std::size_t previous = 0;
      for (const std::size_t p : prime_factors(n)) {
        operations[n] += p == 2 ? 2 : real((p - 1) * (p + 3)) / real(p);
        if (p == previous) operations[n] += p == 2 ? 0.35 : 1.2;
        previous = p;
      }
    }
    return operations;
  }();
  return table[radix];
}

/// Arithmetic for each point of a sweep.
double operations(const Job& job, const Scheme& scheme, const Sweep& sweep, double twiddle) {
  const bool halved = digit_extent(job, scheme, sweep.digit) < sweep.radix;
  const bool last = sweep.digit + 1 == scheme.radices.size();
  double count = (butterfly_operations(sweep.radix) + (last ? 0 : twiddle)) *
                 (real(sweep.forward) + real(sweep.inverse)) * (halved ? 0.52 : 1);
  if (sweep.forward && sweep.inverse) count += 4;
  if (sweep.loads || sweep.stores) {
    if (job.twisted && !sweep.frequency_side) count += 9;
    if (scheme.method == Scheme::Method::bluestein) count += 2;
  }
  return count;
}

double line_bytes(const Job& job, bool frequency_side) {
  return real(side_length(job, frequency_side) * job.point_bytes()) /
         (job.real && !frequency_side ? 2 : 1);
}

constexpr double gpu_launch = 6000, gpu_bytes_a_cycle = 14;
constexpr double cpu_launch = 60000, cpu_bytes_a_cycle = 8;

double gpu_cost(const Job& job, const Scheme& scheme, const Limits& limits) {
  const double words = real(job.point_bytes()) / 4, warp = real(limits.warp);
  const std::vector<Sweep> sweeps = sweeps_of(job, scheme);
  double issue = 0, banks = 0, memory = 0, chain = 1200, registers = 0;
  for (const Sweep& sweep : sweeps) {
    const std::size_t tasks = sweep.tasks * scheme.lines;
    const double radix = real(sweep.radix), turns = real(ceil_div(tasks, scheme.items));
    const double warps = real(ceil_div(tasks, limits.warp)) * warp / 32;
    const double each = radix * (operations(job, scheme, sweep, 6.5) * words / 2 + 3) + 14;
    issue += warps * each / 4;
    chain += turns * each * 2 + 60;
    double accesses = radix * words * (real(!sweep.loads) + real(!sweep.stores));
    if (sweep.copies()) accesses += words + 1;
    if (!sweep.copies() && sweep.digit + 1 < scheme.radices.size()) {
      accesses += 2 * std::sqrt(radix) * words;
    }
    if (sweep.forward && sweep.inverse) accesses += radix * words;
    for (const bool touches : {sweep.loads, sweep.stores}) {
      if (!touches) continue;
      const bool frequency = sweep.loads && sweep.stores
                                 ? (memory > 0) == (job.flow == Flow::forward)
                                 : sweep.frequency_side;
      const bool across = frequency ? job.frequency_across : job.time_across;
      const double element = job.real && !frequency ? words * 2 : words * 4;
      const bool folded = job.real && frequency && !sweep.copies();
      const double run = element * real(across           ? scheme.lines
                                        : folded         ? digit_extent(job, scheme, 0)
                                        : sweep.copies() ? 32
                                                         : sweep.tasks);
      const double bytes = line_bytes(job, frequency) * real(scheme.lines);
      accesses += radix * std::max(element / 4, 32 * element / run);
      memory +=
          bytes / gpu_bytes_a_cycle * (1 + (across ? 16 / run : 0) + std::max(0.0, 32 / run - 1));
    }
    banks += warps * accesses;
    const double held = sweep.loads && turns * radix <= 32 ? turns * radix : radix;
    registers = std::max(registers, 20 + words * (held + radix * 0.4));
  }
  if (job.state > 0) memory /= 3;
  const Sweep& last = sweeps.back();
  registers += real(job.state * last.radix * ceil_div(last.tasks * scheme.lines, scheme.items));

  const double items = real(round_up(scheme.items, limits.warp));
  const double room = std::min(255.0, 65536 / items);
  if (registers > room) banks += (registers - room) * items / 32 * 3 * real(sweeps.size());
  const double tile =
      sweeps.size() > 1 ? real(tile_points(job, scheme) * scheme.lines) * words * 4 * 1.04 : 0;
  const double groups = std::ceil(real(job.points) / real(job.length * scheme.lines));
  const double rounds = std::ceil(groups / real(limits.compute_units));
  const double resident =
      std::clamp(std::floor(std::min({65536 / (items * std::min(registers, room)), 2048 / items,
                                      real(limits.unit_local_bytes) / (tile + 1024)})),
                 1.0, std::min(32.0, rounds));
  const double busiest = std::max({issue, banks, memory});
  const double alone = std::max(chain, issue + banks) + memory;
  const auto cube = [](double x) { return x * x * x; };
  return gpu_launch +
         rounds * (std::cbrt(cube(busiest) + cube(alone / resident)) + 0.05 * (issue + banks));
}

double cpu_cost(const Job& job, const Scheme& scheme, const Limits& limits) {
  const double lines = real(scheme.lines);
  const double tile = real(tile_points(job, scheme) * job.point_bytes()) * lines;
  const double vector_lines = lines * real(job.point_bytes()) / 64;
  const double trip = 2 + vector_lines * (tile > (1 << 19) ? 8 : tile > (1 << 15) ? 2.5 : 0);
  double cycles = 150;
  for (const Sweep& sweep : sweeps_of(job, scheme)) {
    const double points = real(sweep.tasks * sweep.radix);
    if (sweep.copies()) {
      const bool twists = job.twisted && !sweep.frequency_side;
      const double run = lines * real(job.point_bytes());
      cycles += points * (trip + lines * ((twists ? 5 : 1.5) + (sweep.across ? 100 / run : 0))) +
                line_bytes(job, sweep.frequency_side) * lines / cpu_bytes_a_cycle;
    } else {
      const double spills = sweep.radix > 12 ? 1.5 : 0;
      cycles += points * (operations(job, scheme, sweep, 4) * 0.6 + trip + spills);
    }
  }
  const double groups = std::ceil(real(job.points) / real(job.length * scheme.lines));
  return cpu_launch + std::ceil(groups / real(limits.compute_units)) * cycles;
}

}  // namespace

double cost(const Job& job, const Scheme& scheme, const Limits& limits) {
  return (scheme.vectors ? cpu_cost : gpu_cost)(job, scheme, limits);
}

double least_cost(const Job& job, const Limits& limits) {
  const double bytes = real(job.points) / real(job.length) *
                       (line_bytes(job, false) + line_bytes(job, job.flow != Flow::through)) /
                       real(limits.compute_units);
  return limits.lanes > 1 ? cpu_launch + bytes / cpu_bytes_a_cycle
                          : gpu_launch + bytes / gpu_bytes_a_cycle;
}

}  // namespace grism::plan
