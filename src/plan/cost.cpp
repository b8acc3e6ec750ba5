#include "plan/cost.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "plan/sweeps.hpp"
#include "support/arithmetic.hpp"
#include "support/integers.hpp"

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
    if (job.outer_twiddle && !sweep.frequency_side) count += 9;
    if (scheme.method == Scheme::Method::bluestein) count += 2;
  }
  return count;
}

double line_bytes(const Job& job, bool frequency_side) {
  return real(side_length(job, frequency_side) * job.height * job.point_bytes()) /
         (job.real && !frequency_side ? 2 : 1);
}

constexpr double cpu_launch = 60000, cpu_bytes_a_cycle = 8;

/// What one work-group asks of its compute unit.
struct Demand {
  /// Cycles of the arithmetic units, of the load and store unit, and of device memory each way.
  double issue = 0, cache = 0, reading = 0, writing = 0;
  /// Cycles that one work-item takes if nothing else runs.
  double latency = 0;
  /// Bytes moved, and those of the cache lines that they touch.
  double bytes = 0, line_bytes = 0;
  /// Cycles of the shared cache for the separate runs of strided lines, which limit a chain.
  double runs = 0;
  double registers = 0;
};

void add_traffic(const Job& job, const Scheme& scheme, const Sweep& sweep, bool writes,
                 const Model& model, Demand& demand) {
  const Weights& weights = model.weights;
  const std::size_t cache_line = model.line_bytes, sector = model.sector_bytes;
  const bool frequency = job.flow == (writes ? Flow::forward : Flow::inverse);
  const bool strided = frequency ? job.frequency_strided : job.time_strided;
  // Only a copy out puts half a spectrum in order; all else touches it a few bins at a time.
  const bool folded = job.real && frequency && !(sweep.copies() && writes) && !strided &&
                      scheme.method == Scheme::Method::direct;
  const std::size_t element = job.point_bytes() / (job.real && !frequency ? 2 : 1);
  const std::size_t line = side_length(job, frequency) * job.height * element;
  // The bytes that neighbouring work-items touch in one piece.
  const std::size_t run = strided          ? scheme.lines * element
                          : folded         ? digit_extent(job, scheme, 0) * element
                          : sweep.copies() ? line * scheme.lines
                          : sweep.parked_half
                              ? scheme.radices[0] / 2 * element
                              : sweep.tasks / (frequency ? 1 : job.height) * element;
  const std::size_t unit = std::min<std::size_t>(run, cache_line);
  const bool ragged = strided && writes && job.ragged;
  const bool straddles = strided ? ragged || run % sector != 0
                         : sweep.copies()
                             ? run % cache_line != 0
                             : folded || run % unit != 0 || line % unit != 0 || unit % sector != 0;
  const double bytes = real(line * scheme.lines) / (sweep.parked_half ? 2 : 1),
               piece = real(std::min(run, model.warp * element));
  double waste = weights.short_run * std::max(0.0, real(sector) / real(run) - 1);
  if (strided) waste += (weights.strided + (ragged ? weights.ragged : 0)) / real(run);
  if (!strided && straddles && writes) waste += weights.straddle / piece;
  if (!strided && writes && (run % sector != 0 || (!sweep.copies() && line % sector != 0))) {
    // Two warps write parts of one sector, which costs more if they do so in different rounds.
    waste += weights.split_sector / real(run);
    if (!sweep.copies() && sweep.tasks * scheme.lines > scheme.items) {
      waste += weights.split_in_time;
    }
  }
  if (folded) waste += writes ? weights.fold : weights.folded_load;
  if (strided) {
    demand.runs += bytes / real(run) * (writes ? model.written_run_cycles : model.read_run_cycles);
  }
  demand.bytes += bytes;
  demand.line_bytes +=
      bytes * (straddles ? 1 + real(cache_line) / piece : std::max(1.0, real(cache_line) / piece));
  (writes ? demand.writing : demand.reading) += bytes * (1 + waste) / weights.bytes_a_cycle;
}

Demand demand_of(const Job& job, const Scheme& scheme, const std::vector<Sweep>& sweeps,
                 const Model& model) {
  const Weights& weights = model.weights;
  const double words = real(job.point_bytes()) / 4;
  const bool direct = scheme.method == Scheme::Method::direct;
  Demand demand;
  for (const Sweep& sweep : sweeps) {
    const std::size_t tasks = sweep.tasks * scheme.lines;
    const double radix = real(sweep.radix), rounds = real(sweep.rounds);
    const double warps = real(ceil_div(tasks, model.warp));
    const double each = radix * operations(job, scheme, sweep, 6.5) * words / 2;
    const bool halved = digit_extent(job, scheme, sweep.digit) < sweep.radix;
    const bool twiddles = !sweep.copies() && has_twiddles(job, scheme, sweep.digit);
    const bool outer_twiddle = job.outer_twiddle && !sweep.copies() &&
                               (sweep.loads || sweep.stores) && !sweep.frequency_side;
    demand.issue +=
        warps * (weights.operation * each + (sweep.copies() ? weights.copy_task : weights.task));
    demand.latency += rounds * (weights.own_operation * each +
                                weights.table_wait * (real(twiddles) + real(outer_twiddle)));
    if (rounds > 1 && tasks % scheme.items != 0) demand.latency += weights.ragged_round * radix;
    if (twiddles)
      demand.cache += weights.table * warps * words * 2 * std::sqrt(radix) *
                      (real(sweep.forward) + real(sweep.inverse));
    if (sweep.forward && sweep.inverse) demand.cache += weights.table * warps * words * radix;
    demand.cache += weights.tile * warps * radix * words *
                    (real(!sweep.loads) + real(!sweep.stores)) * (halved ? 0.55 : 1);
    demand.latency +=
        weights.barrier + weights.barrier_a_warp * real(scheme.items) / real(model.warp);
    double registers = weights.butterfly_registers * radix * words * (halved ? 0.6 : 1);
    if (twiddles) registers += weights.twiddle_registers * std::sqrt(radix) * words;
    if (sweep.unrolled) registers += weights.round_registers * (rounds - 1) * radix * words;
    if (sweep.copies()) {
      demand.cache += warps * weights.copy_table;
      demand.latency +=
          weights.copy_wait * rounds * (scheme.method == Scheme::Method::rader ? 2 : 1);
      registers = weights.copy_registers * (sweep.unrolled ? rounds : 8) * (words + 1);
      if (job.real && job.flow == Flow::inverse && sweep.loads) {
        registers *= 1 + weights.folded_registers;
      }
    }
    if (sweep.loads) {
      demand.latency += weights.load_wait * (sweep.loads_at_once ? 1
                                             : sweep.copies()    ? rounds / 8
                                                                 : rounds);
      if (sweep.loads_at_once && !sweep.copies())
        demand.latency += weights.later_loads * (rounds - 1);
      const double held = sweep.loads_at_once ? rounds * radix * words : 0;
      registers = std::max(registers, weights.load_registers * held /
                                          (job.real && job.flow != Flow::inverse ? 2 : 1));
      add_traffic(job, scheme, sweep, false, model, demand);
    }
    if (sweep.stores) {
      // A reduction in registers takes the place of most stores.
      if (job.state == 0) add_traffic(job, scheme, sweep, true, model, demand);
      demand.issue += warps * radix * real(job.state);
    }
    demand.registers = std::max(demand.registers, registers);
  }
  const Sweep& last = sweeps.back();
  demand.registers +=
      weights.least_registers + 2.42 * (words - 2) +
      words * (1.32 * real(job.outer_twiddle) + weights.convolution_registers * real(!direct)) +
      real(job.state * last.radix * last.rounds);
  demand.registers += weights.parked_registers * words *
                      real(scheme.parked * ceil_div(job.length / scheme.radices[0], scheme.items));
  demand.cache += weights.cache_line * demand.line_bytes / real(model.line_bytes);
  return demand;
}

/// For the jobs of one launch. Their groups are mixed, so a unit sees the average of their demands,
/// but gives each group the registers and the tile of the largest.
double gpu_cost(std::span<const Job> jobs, std::span<const Scheme> schemes, const Limits& limits,
                bool counts_runs) {
  const Model& model = limits.model;
  const Weights& weights = model.weights;
  const double warp = real(model.warp), items = real(round_up(schemes[0].items, model.warp));
  // Registers are given out eight at a time, by the scheduler that a warp is dealt to.
  const double lanes = warp * real(model.schedulers), lane_registers = real(model.lane_registers);
  const double room = std::min(real(model.item_registers),
                               std::floor(lane_registers / 8 / std::ceil(items / lanes)) * 8);
  const auto groups_of = [&](std::size_t i) {
    return real(ceil_div(jobs[i].points, jobs[i].length * jobs[i].height * schemes[i].lines));
  };
  double groups = 0, tile = 0, sweep_count = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) groups += groups_of(i);

  Demand demand;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Job& job = jobs[i];
    const Scheme& scheme = schemes[i];
    const std::vector<Sweep> sweeps = sweeps_of(job, scheme);
    Demand own = demand_of(job, scheme, sweeps, model);
    own.cache += weights.spill * std::max(0.0, weights.spare * own.registers - room) * items /
                 warp * real(sweeps.size());
    if (jobs.size() > 1) own.latency += model.handover_cycles;
    if (i > 0) own.reading *= model.cached_share;
    if (i + 1 < jobs.size()) own.writing *= model.cached_share;
    const double share = groups_of(i) / groups;
    for (const auto part : {&Demand::issue, &Demand::cache, &Demand::reading, &Demand::writing,
                            &Demand::latency, &Demand::bytes, &Demand::line_bytes, &Demand::runs}) {
      demand.*part += share * own.*part;
    }
    demand.registers = std::max(demand.registers, own.registers);
    sweep_count += share * real(sweeps.size());
    const double points = real(tile_points(job, scheme) * scheme.lines * job.point_bytes());
    tile = std::max(tile, 1024 + (sweeps.size() > 1 ? 1.04 * points : 0));
  }

  const double waves = std::ceil(groups / real(limits.compute_units));
  const double most = std::min({real(model.unit_groups), waves, real(model.unit_items) / items,
                                real(limits.unit_local_bytes) / tile});
  const double extra = demand.line_bytes / demand.bytes - 1;
  const double alone = demand.latency + weights.alone * (demand.issue + demand.cache);
  const auto cube = [](double x) { return x * x * x; };

  // The compiler's choice of registers decides how many groups share a unit, so average over some.
  double cycles = 0;
  for (const double error : {-2, -1, 0, 2}) {
    const double registers =
        8 * std::ceil(std::min(demand.registers * (1 + error * weights.register_doubt), room) / 8);
    const double most_items = lanes * std::floor(lane_registers / registers);
    const double resident = std::max(1.0, std::floor(std::min(most, most_items / items)));
    // A starved cache holds too few loads in flight, and fewer still if they use parts of lines.
    const double starved =
        resident * tile > real(model.starving_bytes)
            ? weights.starved + weights.starved_apart * std::min(4 * extra, 1 + 0.3 * extra)
            : 0;
    const double memory =
        (demand.reading + demand.writing) * (1 + starved) + (counts_runs ? demand.runs : 0);
    // The busiest unit sets the pace, if enough groups are there to keep it busy.
    cycles +=
        std::cbrt(cube(demand.issue) + cube(demand.cache) + cube(memory) + cube(alone / resident)) *
        (1 + (weights.few_warps * warp / items + weights.few_groups * std::min(1.0, extra)) /
                 resident) /
        4;
  }
  return model.launch_cycles + waves * cycles * (1 + weights.sweep * sweep_count);
}

double cpu_cost(const Job& job, const Scheme& scheme, const Limits& limits) {
  const double lines = real(scheme.lines);
  const double tile = real(tile_points(job, scheme) * job.point_bytes()) * lines;
  const double vector_lines = real(scheme.lanes()) * real(job.point_bytes()) / 64;
  const double trip = 2 + vector_lines * (tile > (1 << 19) ? 8 : tile > (1 << 15) ? 2.5 : 0);
  // Each line of a group has its own addresses to work out.
  double cycles = scheme.fold > 1 ? 10 : 150;
  for (const Sweep& sweep : sweeps_of(job, scheme)) {
    const double points = real(sweep.tasks * sweep.radix);
    if (sweep.copies() && scheme.fold > 1) {
      const double rows = sweep.loads ? real(round_up(sweep.tasks, scheme.fold)) : 0;
      cycles += points * trip + rows * (butterfly_operations(scheme.fold) + 8) * 0.6 +
                line_bytes(job, sweep.frequency_side) / cpu_bytes_a_cycle;
    } else if (sweep.copies()) {
      const bool outer_twiddle = job.outer_twiddle && !sweep.frequency_side;
      const double run = lines * real(job.point_bytes());
      cycles +=
          points * (trip + lines * ((outer_twiddle ? 5 : 1.5) + (sweep.strided ? 100 / run : 0))) +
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
  return scheme.vectors ? cpu_cost(job, scheme, limits)
                        : gpu_cost({&job, 1}, {&scheme, 1}, limits, false);
}

double chain_cost(std::span<const Job> jobs, std::span<const Scheme> schemes,
                  const Limits& limits) {
  return gpu_cost(jobs, schemes, limits, true);
}

double least_cost(const Job& job, const Limits& limits) {
  const double bytes = real(job.points) / real(job.length * job.height) *
                       (line_bytes(job, false) + line_bytes(job, job.flow != Flow::round_trip)) /
                       real(limits.compute_units);
  return limits.lanes > 1 ? cpu_launch + bytes / cpu_bytes_a_cycle
                          : limits.model.launch_cycles + bytes / limits.model.weights.bytes_a_cycle;
}

}  // namespace grism::plan
