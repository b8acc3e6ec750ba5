#pragma once

#include <map>

#include "library.hpp"

namespace grism::bench {

/// A random batch member, and what FFTW makes of it in double precision. Both are packed.
struct Answer {
  std::vector<double> input, output;

  /// Puts a multiple of the input in the first, the middle and the last member of the batch.
  void plant(const Case& transform, Memory& memory) const;
  /// The largest relative L2 error of those members' results.
  double error(const Case& transform, Memory& memory) const;
};

/// The answers for some cases, computed on all cores.
class Answers {
 public:
  explicit Answers(const std::vector<Case>& cases);
  const Answer& of(const Case& transform) const;

 private:
  std::map<std::string, Answer> answers_;
};

}  // namespace grism::bench
