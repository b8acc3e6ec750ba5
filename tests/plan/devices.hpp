#pragma once

#include <algorithm>
#include <vector>

#include "plan/limits.hpp"

namespace grism::plan {

/// The limits that Grism finds on one device of each built-in model.
struct ReferenceDevice {
  const char* name;
  Limits limits;

  static const ReferenceDevice& named(std::string_view name) {
    return *std::ranges::find(all(), name, &ReferenceDevice::name);
  }
  static const std::vector<ReferenceDevice>& all() {
    const auto gpu = [](std::size_t local_kib, std::size_t unit_kib, std::size_t group,
                        std::size_t units, const Model& model) {
      return Limits{.local_bytes = local_kib << 10,
                    .group_size = group,
                    .compute_units = units,
                    .unit_local_bytes = unit_kib << 10,
                    .model = model};
    };
    Limits hopper = gpu(226, 228, 1024, 132, {});
    hopper.chain_bytes = 17 << 20;
    hopper.prefetch_bytes = 7 << 20;
    hopper.ptx = true;
    static const std::vector<ReferenceDevice> devices = {
        {"nvidia-h100", hopper},
        {"amd-mi210", gpu(64, 64, 256, 104, Model::amd_wave64())},
        {"amd-rx6800xt", gpu(64, 128, 256, 36, Model::amd_wave32())},
        {"intel-a770", gpu(64, 64, 1024, 32, Model::intel())},
        {"cpu-avx512",
         {.local_bytes = 1 << 20, .lanes = 16, .scratch_bytes = 1 << 23, .compute_units = 8}}};
    return devices;
  }
};

}  // namespace grism::plan
