#include "array.hpp"

#include <algorithm>
#include <random>

namespace grism::harness {

Array Array::random(const Shape& shape, bool complex, std::uint64_t seed) {
  std::mt19937_64 bits(seed);
  const auto part = [&] { return static_cast<std::int64_t>(bits()) * 0x1p-63; };
  Array array(shape);
  for (Complex& value : array.values) value = {part(), complex ? part() : 0};
  return array;
}

const Complex& Array::at(const Shape& index) const {
  std::size_t position = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    position = position * shape[axis] + index[axis];
  }
  return values[position];
}

Array Array::resized(const Shape& other) const {
  if (other == shape) return *this;
  Array result(other);
  for_each_index(other, [&](const Shape& index, std::size_t position) {
    if (std::ranges::equal(index, shape, std::less())) result.values[position] = at(index);
  });
  return result;
}

double Array::root_mean_square() const {
  double sum = 0;
  for (const Complex& value : values) sum += std::norm(value);
  return std::sqrt(sum / values.size());
}

}  // namespace grism::harness
