#pragma once

#include "array.hpp"
#include "grism/plan.hpp"

namespace grism::harness {

using Strides = std::vector<std::ptrdiff_t>;
/// The bytes of one buffer, or of two if planar.
using Planes = std::vector<std::vector<std::byte>>;

Strides packed_strides(const Shape& shape);

/// Where the elements of an input or an output lie, by the interface's own description.
struct Side {
  Side(const Shape& shape, const Layout& layout, bool complex, Precision precision);

  std::size_t element_bytes() const { return number_bytes * (complex && !planar ? 2 : 1); }
  /// The least `offset` at which no element lies before the buffer.
  std::size_t least_offset() const;
  /// From the start of a buffer to the end of the last element.
  std::size_t end_bytes() const;

  /// Every bit set, which is NaN in every format.
  Planes poison(std::size_t bytes) const;
  void store(const Array& array, Planes& planes) const;
  Array load(const Planes& planes) const;
  Data data(const std::vector<Buffer>& buffers) const;

  Shape shape;
  Strides strides;
  bool complex, planar;
  std::size_t number_bytes;
  std::size_t offset = 0;
};

std::vector<Buffer> upload(const Device& device, const Planes& planes);
Planes download(const std::vector<Buffer>& buffers);

}  // namespace grism::harness
