#include "codegen/expression.hpp"

#include <fmt/format.h>

#include <cmath>

#include "plan/view.hpp"

namespace grism::codegen {
namespace {

bool same_size(long double a, long double b) {
  return std::abs(std::abs(a) - std::abs(b)) < 4e-16L * std::abs(a);
}

std::string product(long double size, int node, Precision precision) {
  if (same_size(size, 1)) return fmt::format("t{}", node);
  return fmt::format("{} * t{}", plan::literal(static_cast<double>(size), precision), node);
}

}  // namespace

Term Expressions::input(std::string text) {
  nodes_.push_back({std::move(text)});
  return {1, static_cast<int>(nodes_.size()) - 1};
}

Term Expressions::add(Term a, Term b) {
  if (a.zero()) return b;
  if (b.zero()) return a;
  const bool alike = same_size(a.factor, b.factor);
  if (a.node == b.node) {
    return alike && a.factor * b.factor < 0 ? Term{} : Term{a.factor + b.factor, a.node};
  }
  // The sum keeps a's constant: 1 if either has it, or else the larger, which rounds less.
  const bool swap = alike ? b.node < a.node
                          : !same_size(a.factor, 1) &&
                                (same_size(b.factor, 1) || std::abs(b.factor) > std::abs(a.factor));
  if (swap) std::swap(a, b);
  const auto ratio = static_cast<double>(b.factor / a.factor);
  const double factor = alike ? std::copysign(1.0, ratio) : ratio;
  const auto [entry, fresh] =
      known_.try_emplace({a.node, b.node, factor}, static_cast<int>(nodes_.size()));
  if (fresh) nodes_.push_back({{}, a.node, b.node, factor});
  return {a.factor, entry->second};
}

std::string Expressions::code(const std::vector<std::pair<std::string, Term>>& assignments,
                              std::string_view type, Precision precision) const {
  std::vector<bool> used(nodes_.size());
  for (const auto& [target, term] : assignments) {
    if (!term.zero()) used[term.node] = true;
  }
  for (std::size_t i = nodes_.size(); i-- > 0;) {
    if (used[i] && nodes_[i].input.empty()) used[nodes_[i].a] = used[nodes_[i].b] = true;
  }

  std::string text;
  for (std::size_t i = 0; i < nodes_.size(); ++i) {
    if (!used[i]) continue;
    const Node& node = nodes_[i];
    text += fmt::format("const {} t{} = {};\n", type, i,
                        !node.input.empty()
                            ? node.input
                            : fmt::format("t{} {} {}", node.a, node.factor < 0 ? '-' : '+',
                                          product(std::abs(node.factor), node.b, precision)));
  }
  for (const auto& [target, term] : assignments) {
    text += fmt::format("{} = {}{};\n", target, term.factor < 0 ? "-" : "",
                        term.zero() ? "0" : product(std::abs(term.factor), term.node, precision));
  }
  return text;
}

}  // namespace grism::codegen
