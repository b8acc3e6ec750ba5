#pragma once

#include <atomic>
#include <map>

#include "grism/plan.hpp"
#include "settings.hpp"

namespace grism::clfft {

/// Set by `CLFFT_DUMP_PROGRAMS`.
extern std::atomic<bool> dumps_programs;

/// The Grism plans behind one clFFT plan, each compiled when it is first needed.
class Baked {
 public:
  Baked(Device device, Settings settings);

  const Device& device() const { return device_; }
  const Settings& settings() const { return settings_; }

  /// A real plan has one direction, whatever is asked for.
  const Plan& plan(Direction direction, bool in_place);
  /// Compiles both directions, and returns the most scratch that either takes.
  std::size_t complete();

 private:
  /// The direction, and whether it is in place.
  using Key = std::pair<Direction, bool>;

  Plan compile(const Key& key) const;
  const Plan& keep(const Key& key, const Plan& plan);

  Device device_;
  Settings settings_;
  std::map<Key, Plan> plans_;
};

}  // namespace grism::clfft
