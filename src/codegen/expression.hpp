#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "grism/problem.hpp"

namespace grism::codegen {

/// A constant times a node of `Expressions`. Constants wait here until an addition can take
/// them as the factor of a fused multiply-add. The default is zero.
struct Term {
  long double factor = 0;
  int node = -1;

  Term operator*(long double by) const { return by == 0 ? Term{} : Term{factor * by, node}; }
  Term operator-() const { return {-factor, node}; }
  bool zero() const { return node < 0; }
};

/// Straight-line linear arithmetic in which every operation is `a + c * b`. Zeros, ones,
/// repeated work and unused results fold away.
class Expressions {
 public:
  Term input(std::string text);
  Term add(Term a, Term b);

  /// Statements that compute each term and assign it to its target, with temporaries of `type`.
  std::string code(const std::vector<std::pair<std::string, Term>>& assignments,
                   std::string_view type, Precision precision) const;

 private:
  struct Node {
    std::string input;
    int a = -1, b = -1;
    double factor = 0;
  };

  std::vector<Node> nodes_;
  std::map<std::tuple<int, int, double>, int> known_;
};

}  // namespace grism::codegen
