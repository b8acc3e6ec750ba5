#pragma once

#include "cli/options.hpp"
#include "grism/pixels.hpp"

namespace grism::cli {

/// The options that describe raw frames.
class FrameOptions {
 public:
  explicit FrameOptions(Options& options);
  FrameOptions(const FrameOptions&) = delete;

  /// After `parse`. What no device could do is a `UsageError`. An empty `to` is rgba.
  Conversion conversion(const std::string& to = {}) const;
  std::optional<std::size_t> limit() const { return limit_; }

 private:
  /// `field` of as many planes as `text` lists.
  void set_planes(const std::string& text, std::size_t FrameLayout::Plane::*field);

  Conversion conversion_ = {.from = {.format = ""}};
  std::optional<std::size_t> limit_;
};

}  // namespace grism::cli
