#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "grism/problem.hpp"

namespace grism {

/// An array of pixels without padding, in row-major order, with each pixel's channels together.
struct GRISM_API ImageFormat {
  enum class Sample { u8, i8, u16, i16, u32, i32, u64, i64, f32, f64 };

  /// Columns; rows and columns; or, for a stack, planes, rows and columns.
  Shape shape = {};
  Sample sample = Sample::f32;
  std::size_t channels = 1;
  /// The last channel is opacity, which filters leave as it is.
  bool alpha = false;

  std::size_t bytes() const;
  bool operator==(const ImageFormat&) const = default;
};

/// The caller's pixels in host memory.
struct ImageView {
  ImageFormat format = {};
  std::span<const std::byte> bytes = {};
};

struct Image {
  ImageFormat format = {};
  std::vector<std::byte> bytes = {};

  operator ImageView() const { return {format, bytes}; }
};

}  // namespace grism
