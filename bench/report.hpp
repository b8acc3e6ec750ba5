#pragma once

#include <cstdint>

#include "measure.hpp"

namespace grism::bench {

struct Row {
  Case transform;
  /// "listed", "random", "variant" or "single". Each set has its own summary.
  std::string set;
  /// For a variant, the row that it varies.
  std::size_t original = 0;
  /// Of the copy kernel; for the single transform, of the empty kernel.
  double limit_ms = 0;
  /// One for each of the report's libraries.
  std::vector<Measurement> measurements = {};
};

struct Report {
  std::string command;
  DeviceInfo device;
  /// Grism first.
  std::vector<Library> libraries;
  bool cold = false;
  std::uint64_t seed = 0;
  std::vector<Row> rows;

  /// Markdown.
  std::string table_head() const;
  std::string table_row(const Row& row) const;
  std::string summary() const;

  std::string json() const;
};

}  // namespace grism::bench
