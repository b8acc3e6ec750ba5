#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace grism::plan {

/// The cost model's free numbers, in clock cycles or as shares. `grism tune --model` fits them to
/// a GPU; these were fitted to NVIDIA's H100 and H200.
struct Weights {
  // Device memory: its rate for one compute unit, and the bytes that each piece wastes.
  double bytes_a_cycle = 19.9, strided = 9.66, ragged = 70.6, straddle = 18.9, short_run = 1.17,
         fold = 0.422, folded_load = 0.0271, split_sector = 22.5, split_in_time = 0.031;
  // For each warp.
  double operation = 0.215, task = 11.8, tile = 0.094, table = 0.062, cache_line = 1.35,
         spill = 7.47, spare = 1.14, copy_task = 4.53, copy_table = 0.143;
  // For one work-item on its own.
  double load_wait = 946, copy_wait = 86.9, table_wait = 414, own_operation = 2.1,
         later_loads = 514, ragged_round = 21.5, alone = 0.578;
  double barrier = 9.27, barrier_a_warp = 11.5;
  // Registers: a fixed number, and so many for each word of a point.
  double least_registers = 15.7, butterfly_registers = 0.802, load_registers = 0.992,
         parked_registers = 3.34, convolution_registers = 9.87, twiddle_registers = 1.53,
         copy_registers = 0.677, folded_registers = 1.14, round_registers = 0.23,
         register_doubt = 0.104;
  // For the whole unit.
  double starved = 0.123, starved_apart = 0.189, few_warps = 0.74, few_groups = 0.0282,
         sweep = 0.00188;

  struct Field {
    std::string_view name;
    double Weights::*value;
  };
  /// All of the above, under the names that a tuning file gives them.
  static std::span<const Field> fields();
};

/// A family of GPUs, as the cost model sees one of its compute units. The defaults are NVIDIA's.
struct Model {
  std::string_view name = "NVIDIA";
  /// Whether the weights come from timed kernels, and not from the maker's published figures.
  bool measured = true;
  /// How many of the compute units that the driver reports make one unit here.
  std::size_t reported_units = 1;
  /// Work-items that run in lockstep, and the schedulers that a unit deals its warps to.
  std::size_t warp = 32, schedulers = 4;
  /// 32-bit registers: for each lane of a scheduler, shared by its warps, and for one work-item.
  std::size_t lane_registers = 512, item_registers = 255;
  /// The most work-items and groups that a unit runs at a time.
  std::size_t unit_items = 2048, unit_groups = 32;
  /// Memory is cached in lines and moves in sectors. A row of banks is one access to a tile.
  std::size_t line_bytes = 128, sector_bytes = 32, bank_row_bytes = 128;
  /// Tiles past this size take nearly all the memory that they share with the unit's cache.
  std::size_t starving_bytes = 196 << 10;
  double launch_cycles = 6000;
  /// In a chain: the cycles that a group spends on its counters, and the time that
  /// bytes in the cache take, as a share of those in memory.
  double handover_cycles = 1500, cached_share = 0.3;
  /// And the cycles that the shared cache takes for each separate run of a strided line's bytes.
  double read_run_cycles = 2, written_run_cycles = 1;
  Weights weights = {};

  /// GCN and CDNA, RDNA, and Xe.
  static const Model& amd_wave64();
  static const Model& amd_wave32();
  static const Model& intel();
};

}  // namespace grism::plan
