#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "timing/case.hpp"

namespace grism::bench {

struct Options {
  std::vector<timing::Case> cases;
  std::size_t random = 0;
  std::uint64_t seed = 0;
  /// Empty means every peer that runs on the device.
  std::optional<std::vector<std::string>> peers;
  std::string device, json;
  /// 0 leaves it to the kind of device.
  std::size_t bytes = 0;
  std::size_t shard = 0, shards = 1;
  bool variants = false, cold = false, describe = false, plan_only = false, help = false;
};

extern const char* const usage;
Options parse_options(int count, char** words);

}  // namespace grism::bench
