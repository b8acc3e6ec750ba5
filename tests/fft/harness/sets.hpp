#pragma once

#include "trial.hpp"

namespace grism::harness {

/// An endless series of trials. A name and a number give the same trial everywhere.
struct TrialSet {
  const char* name;
  const char* summary;
  /// A sweep takes the numbers from 1 to this, unless told otherwise.
  std::size_t usual_count;
  Trial (*trial)(std::size_t number);

  static const std::vector<TrialSet>& all();
  static const TrialSet& named(std::string_view name);
};

}  // namespace grism::harness
