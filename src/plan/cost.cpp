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
  const bool twiddles = has_twiddles(job, scheme, sweep.digit);
  double count = (butterfly_operations(sweep.radix) + (twiddles ? twiddle : 0)) *
                 (real(sweep.forward) + real(sweep.inverse)) * (halved ? 0.52 : 1);
  if (sweep.forward && sweep.inverse) count += 4;
  if (sweep.loads || sweep.stores) {
    if (job.twisted && !sweep.frequency_side) count += 9;
    if (scheme.method == Scheme::Method::bluestein) count += 2;
  }
  return count;
}

double line_bytes(const Job& job, bool frequency_side) {
  return real(side_length(job, frequency_side) * job.height * job.point_bytes()) /
         (job.real && !frequency_side ? 2 : 1);
}

/// Past this, NVIDIA gives a unit's tiles nearly all the memory that they share with the cache.
constexpr double starving_bytes = 196 << 10;
constexpr double gpu_launch = 6000;
constexpr double cpu_launch = 60000, cpu_bytes_a_cycle = 8;

/// In cycles or as shares. Fitted to the times of some thousands of kernels on NVIDIA's H100 and
/// H200.
constexpr struct {
  // Device memory: its rate for one compute unit, and the bytes that each piece wastes.
  double bytes_a_cycle = 19.9, across = 9.66, ragged = 70.6, straddle = 18.9, short_run = 1.17,
         fold = 0.422, folded_load = 0.0271, split_sector = 22.5, split_in_time = 0.031;
  // For each warp.
  double operation = 0.215, task = 11.8, tile = 0.094, table = 0.062, cache_line = 1.35,
         spill = 7.47, spare = 1.14, copy_task = 4.53, copy_table = 0.143;
  // For one work-item on its own.
  double load_wait = 946, copy_wait = 86.9, table_wait = 414, own_operation = 2.1,
         later_loads = 514, ragged_turn = 21.5, alone = 0.578;
  double barrier = 9.27, barrier_a_warp = 11.5;
  // Registers: a fixed number, and so many for each word of a point.
  double least_registers = 15.7, butterfly_registers = 0.802, load_registers = 0.992,
         parked_registers = 3.34, convolution_registers = 9.87, twiddle_registers = 1.53,
         copy_registers = 0.677, folded_registers = 1.14, turn_registers = 0.23,
         register_doubt = 0.104;
  // For the whole unit.
  double starved = 0.123, starved_apart = 0.189, few_warps = 0.74, few_groups = 0.0282,
         sweep = 0.00188;
} weights;

/// What one work-group asks of its compute unit.
struct Demand {
  /// Cycles of the arithmetic units, of the load and store unit, and of device memory.
  double issue = 0, cache = 0, memory = 0;
  /// Cycles that one work-item takes if nothing else runs.
  double chain = 0;
  /// Bytes moved, and those of the cache lines that they touch.
  double bytes = 0, line_bytes = 0;
  double registers = 0;
};

void add_traffic(const Job& job, const Scheme& scheme, const Sweep& sweep, bool writes,
                 Demand& demand) {
  const bool frequency = job.flow == (writes ? Flow::forward : Flow::inverse);
  const bool across = frequency ? job.frequency_across : job.time_across;
  // Only a copy out puts half a spectrum in order; all else touches it a few bins at a time.
  const bool folded = job.real && frequency && !(sweep.copies() && writes) && !across &&
                      scheme.method == Scheme::Method::direct;
  const std::size_t element = job.point_bytes() / (job.real && !frequency ? 2 : 1);
  const std::size_t line = side_length(job, frequency) * job.height * element;
  // The bytes that neighbouring work-items touch in one piece.
  const std::size_t run = across           ? scheme.lines * element
                          : folded         ? digit_extent(job, scheme, 0) * element
                          : sweep.copies() ? line * scheme.lines
                          : sweep.half     ? scheme.radices[0] / 2 * element
                                           : sweep.tasks / (frequency ? 1 : job.height) * element;
  const std::size_t unit = std::min<std::size_t>(run, 128);
  const bool ragged = across && writes && job.ragged;
  const bool straddles = across ? ragged || run % 32 != 0
                         : sweep.copies()
                             ? run % 128 != 0
                             : folded || run % unit != 0 || line % unit != 0 || unit % 32 != 0;
  const double bytes = real(line * scheme.lines) / (sweep.half ? 2 : 1),
               piece = real(std::min(run, 32 * element));
  double waste = weights.short_run * std::max(0.0, 32 / real(run) - 1);
  if (across) waste += (weights.across + (ragged ? weights.ragged : 0)) / real(run);
  if (!across && straddles && writes) waste += weights.straddle / piece;
  if (!across && writes && (run % 32 != 0 || (!sweep.copies() && line % 32 != 0))) {
    // Two warps write parts of one sector, which costs more if they do so in different turns.
    waste += weights.split_sector / real(run);
    if (!sweep.copies() && sweep.tasks * scheme.lines > scheme.items) {
      waste += weights.split_in_time;
    }
  }
  if (folded) waste += writes ? weights.fold : weights.folded_load;
  demand.bytes += bytes;
  demand.line_bytes += bytes * (straddles ? 1 + 128 / piece : std::max(1.0, 128 / piece));
  demand.memory += bytes * (1 + waste) / weights.bytes_a_cycle;
}

Demand demand_of(const Job& job, const Scheme& scheme, const std::vector<Sweep>& sweeps) {
  const double words = real(job.point_bytes()) / 4;
  const bool direct = scheme.method == Scheme::Method::direct;
  Demand demand;
  for (const Sweep& sweep : sweeps) {
    const std::size_t tasks = sweep.tasks * scheme.lines;
    const double radix = real(sweep.radix), turns = real(ceil_div(tasks, scheme.items));
    const double warps = real(ceil_div(tasks, 32));
    const double each = radix * operations(job, scheme, sweep, 6.5) * words / 2;
    const bool halved = digit_extent(job, scheme, sweep.digit) < sweep.radix;
    const bool twiddles = !sweep.copies() && has_twiddles(job, scheme, sweep.digit);
    const bool twists =
        job.twisted && !sweep.copies() && (sweep.loads || sweep.stores) && !sweep.frequency_side;
    const bool unrolled = turns * radix <= 32;
    demand.issue +=
        warps * (weights.operation * each + (sweep.copies() ? weights.copy_task : weights.task));
    demand.chain += turns * (weights.own_operation * each +
                             weights.table_wait * (real(twiddles) + real(twists)));
    if (turns > 1 && tasks % scheme.items != 0) demand.chain += weights.ragged_turn * radix;
    if (twiddles)
      demand.cache += weights.table * warps * words * 2 * std::sqrt(radix) *
                      (real(sweep.forward) + real(sweep.inverse));
    if (sweep.forward && sweep.inverse) demand.cache += weights.table * warps * words * radix;
    demand.cache += weights.tile * warps * radix * words *
                    (real(!sweep.loads) + real(!sweep.stores)) * (halved ? 0.55 : 1);
    demand.chain += weights.barrier + weights.barrier_a_warp * real(scheme.items) / 32;
    double registers = weights.butterfly_registers * radix * words * (halved ? 0.6 : 1);
    if (twiddles) registers += weights.twiddle_registers * std::sqrt(radix) * words;
    if (unrolled) registers += weights.turn_registers * (turns - 1) * radix * words;
    if (sweep.copies()) {
      demand.cache += warps * weights.copy_table;
      demand.chain += weights.copy_wait * turns * (scheme.method == Scheme::Method::rader ? 2 : 1);
      registers = weights.copy_registers * (unrolled ? turns : 8) * (words + 1);
      if (job.real && job.flow == Flow::inverse && sweep.loads) {
        registers *= 1 + weights.folded_registers;
      }
    }
    if (sweep.loads) {
      demand.chain += weights.load_wait * (unrolled ? 1 : sweep.copies() ? turns / 8 : turns);
      if (unrolled && !sweep.copies()) demand.chain += weights.later_loads * (turns - 1);
      const double held = unrolled ? turns * radix * words : 0;
      registers = std::max(registers, weights.load_registers * held /
                                          (job.real && job.flow != Flow::inverse ? 2 : 1));
      add_traffic(job, scheme, sweep, false, demand);
    }
    if (sweep.stores) {
      // An accumulator takes the place of most stores.
      if (job.state == 0) add_traffic(job, scheme, sweep, true, demand);
      demand.issue += warps * radix * real(job.state);
    }
    demand.registers = std::max(demand.registers, registers);
  }
  const Sweep& last = sweeps.back();
  demand.registers +=
      weights.least_registers + 2.42 * (words - 2) +
      words * (1.32 * real(job.twisted) + weights.convolution_registers * real(!direct)) +
      real(job.state * last.radix * ceil_div(last.tasks * scheme.lines, scheme.items));
  demand.registers += weights.parked_registers * words *
                      real(scheme.parked * ceil_div(job.length / scheme.radices[0], scheme.items));
  demand.cache += weights.cache_line * demand.line_bytes / 128;
  return demand;
}

double gpu_cost(const Job& job, const Scheme& scheme, const Limits& limits) {
  const std::vector<Sweep> sweeps = sweeps_of(job, scheme);
  Demand demand = demand_of(job, scheme, sweeps);
  const double items = real(round_up(scheme.items, limits.warp));
  const double room = std::min(255.0, std::floor(64 / std::ceil(items / 128)) * 8);
  demand.cache += weights.spill * std::max(0.0, weights.spare * demand.registers - room) * items /
                  32 * real(sweeps.size());

  const double tile = 1024 + (sweeps.size() > 1 ? 1.04 : 0) *
                                 real(tile_points(job, scheme) * scheme.lines * job.point_bytes());
  const double groups = std::ceil(real(job.points) / real(job.length * job.height * scheme.lines));
  const double rounds = std::ceil(groups / real(limits.compute_units));
  const double most = std::min({32.0, rounds, 2048 / items, real(limits.unit_local_bytes) / tile});
  const double extra = demand.line_bytes / demand.bytes - 1;
  const double alone = demand.chain + weights.alone * (demand.issue + demand.cache);
  const auto cube = [](double x) { return x * x * x; };

  // The compiler's choice of registers decides how many groups share a unit, so average over some.
  double cycles = 0;
  for (const double error : {-2, -1, 0, 2}) {
    const double registers =
        8 * std::ceil(std::min(demand.registers * (1 + error * weights.register_doubt), room) / 8);
    const double most_items = 128 * std::floor(512 / registers);
    const double resident = std::max(1.0, std::floor(std::min(most, most_items / items)));
    // A starved cache holds too few loads in flight, and fewer still if they use parts of lines.
    const double starved =
        resident * tile > starving_bytes
            ? weights.starved + weights.starved_apart * std::min(4 * extra, 1 + 0.3 * extra)
            : 0;
    const double memory = demand.memory * (1 + starved);
    // The busiest unit sets the pace, if enough groups are there to keep it busy.
    cycles +=
        std::cbrt(cube(demand.issue) + cube(demand.cache) + cube(memory) + cube(alone / resident)) *
        (1 +
         (weights.few_warps * 32 / items + weights.few_groups * std::min(1.0, extra)) / resident) /
        4;
  }
  return gpu_launch + rounds * cycles * (1 + weights.sweep * real(sweeps.size()));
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
  const double bytes = real(job.points) / real(job.length * job.height) *
                       (line_bytes(job, false) + line_bytes(job, job.flow != Flow::through)) /
                       real(limits.compute_units);
  return limits.lanes > 1 ? cpu_launch + bytes / cpu_bytes_a_cycle
                          : gpu_launch + bytes / weights.bytes_a_cycle;
}

}  // namespace grism::plan
