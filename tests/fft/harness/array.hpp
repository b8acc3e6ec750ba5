#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "grism/problem.hpp"

namespace grism::harness {

using Complex = std::complex<double>;

inline std::size_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

/// Calls `visit(index, position)` for every element, in row-major order.
template <class Visit>
void for_each_index(const Shape& shape, Visit visit) {
  Shape index(shape.size());
  for (std::size_t position = 0, count = count_of(shape); position < count; ++position) {
    visit(index, position);
    for (std::size_t axis = shape.size(); axis-- > 0 && ++index[axis] == shape[axis];) {
      index[axis] = 0;
    }
  }
}

/// Packed and row-major. Real data has no imaginary parts.
struct Array {
  explicit Array(const Shape& shape) : shape(shape), values(count_of(shape)) {}
  /// Parts in (-1, 1).
  static Array random(const Shape& shape, bool complex, std::uint64_t seed);

  const Complex& at(const Shape& index) const;
  /// Cropped, or continued with zeros.
  Array resized(const Shape& other) const;
  double root_mean_square() const;

  Shape shape;
  std::vector<Complex> values;
};

}  // namespace grism::harness
