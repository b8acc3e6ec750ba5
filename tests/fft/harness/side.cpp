#include "side.hpp"

#include <cstring>

namespace grism::harness {
namespace {

/// Rounds towards zero. For NaN and for magnitudes below 65504.
std::uint16_t to_half(double value) {
  if (std::isnan(value)) return 0xFFFF;
  const int exponent = std::max(std::ilogb(value), -14);
  const int significand = std::ldexp(std::abs(value), 10 - exponent);
  return (value < 0 ? 0x8000 : 0) + ((exponent + 14) << 10) + significand;
}

double from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  if (exponent == 31) return NAN;
  const double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  return bits >> 15 != 0 ? -size : size;
}

template <class T>
void put(std::byte* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

template <class T>
T get(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// Calls `visit(position, part, bytes)` for each real (0) and imaginary (1) part.
template <class SomePlanes, class Visit>
void for_each_number(const Side& side, SomePlanes& planes, Visit visit) {
  for_each_index(side.shape, [&](const Shape& index, std::size_t position) {
    std::size_t element = side.offset;
    for (std::size_t axis = 0; axis < index.size(); ++axis)
      element += index[axis] * side.strides[axis];
    const std::size_t byte = element * side.element_bytes();
    visit(position, 0, &planes[0].at(byte));
    if (!side.complex) return;
    visit(position, 1, side.planar ? &planes[1].at(byte) : &planes[0].at(byte + side.number_bytes));
  });
}

}  // namespace

Strides packed_strides(const Shape& shape) {
  Strides strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::size_t{1},
                      std::multiplies());
  return strides;
}

Side::Side(const Shape& shape, const Layout& layout, bool complex, Precision precision)
    : shape(shape),
      strides(layout.strides.empty() ? packed_strides(shape) : layout.strides),
      complex(complex),
      planar(layout.planar),
      number_bytes(layout.half                   ? 2
                   : precision == Precision::f32 ? 4
                                                 : 8),
      offset(least_offset()) {}

std::size_t Side::least_offset() const {
  std::size_t before = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] < 0) before += (shape[axis] - 1) * -strides[axis];
  }
  return before;
}

std::size_t Side::end_bytes() const {
  std::size_t last = offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] > 0) last += (shape[axis] - 1) * strides[axis];
  }
  return (last + 1) * element_bytes();
}

Planes Side::poison(std::size_t bytes) const {
  return Planes(planar ? 2 : 1, std::vector(bytes, std::byte{0xFF}));
}

void Side::store(const Array& array, Planes& planes) const {
  for_each_number(*this, planes, [&](std::size_t position, int part, std::byte* to) {
    const double value = part == 0 ? array.values[position].real() : array.values[position].imag();
    if (number_bytes == 2) put(to, to_half(value));
    if (number_bytes == 4) put(to, static_cast<float>(value));
    if (number_bytes == 8) put(to, value);
  });
}

Array Side::load(const Planes& planes) const {
  Array array(shape);
  for_each_number(*this, planes, [&](std::size_t position, int part, const std::byte* from) {
    const double value = number_bytes == 2   ? from_half(get<std::uint16_t>(from))
                         : number_bytes == 4 ? get<float>(from)
                                             : get<double>(from);
    part == 0 ? array.values[position].real(value) : array.values[position].imag(value);
  });
  return array;
}

Data Side::data(const std::vector<Buffer>& buffers) const {
  return planar ? Data::planar(buffers[0], buffers[1], offset) : Data(buffers[0], offset);
}

std::vector<Buffer> upload(const Device& device, const Planes& planes) {
  std::vector<Buffer> buffers;
  for (const auto& plane : planes) buffers.emplace_back(device, plane);
  return buffers;
}

Planes download(const std::vector<Buffer>& buffers) {
  Planes planes;
  for (const Buffer& buffer : buffers) planes.push_back(buffer.read<std::byte>());
  return planes;
}

}  // namespace grism::harness
