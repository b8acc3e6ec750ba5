#include <algorithm>
#include <bit>
#include <cstring>

#include "io/images/codecs.hpp"
#include "io/numbers.hpp"

namespace grism::io {
namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// The header is a Python dictionary; this is the text from the value of `key` on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t start = header.find_first_not_of(": ", header.find(':', header.find(key)));
  if (start == std::string_view::npos) refuse("the .npy header is damaged: it has no {}", key);
  return header.substr(start);
}

Shape shape_in(std::string_view header) {
  std::string_view list = value_of(header, "shape");
  list = list.substr(0, list.find(')')).substr(list.starts_with('(') ? 1 : 0);
  Shape shape;
  while (list.find_first_not_of(' ') != std::string_view::npos) {
    const std::string_view item = list.substr(0, list.find(','));
    // Python 2 wrote 480L.
    const auto length = parse_count(item.substr(0, item.find('L')));
    if (!length) refuse("the .npy header is damaged: its shape holds something that is no length");
    shape.push_back(*length);
    list.remove_prefix(std::min(list.size(), item.size() + 1));
  }
  return shape;
}

struct Stored {
  image::Sample sample;
  std::size_t bytes;
  bool swapped, half;
};

Stored type_in(std::string_view header) {
  std::string_view name = value_of(header, "descr").substr(1);
  name = name.substr(0, name.find_first_of("'\""));
  if (name.size() == 3) {
    const bool half = name.ends_with("f2");
    const std::size_t bytes = name[2] - '0';
    if (const auto* type = image::find_type(name[1] == 'b' ? 'u' : name[1], half ? 4 : bytes)) {
      return {type->sample, bytes, name[0] == (native_order == '<' ? '>' : '<'), half};
    }
  }
  refuse("the array holds {}, but an image is of integers or real numbers",
         name.find('c') == 1 ? "complex numbers" : "objects, records or text");
}

std::vector<std::byte> row_major(const char* data, const Shape& shape, const Stored& stored,
                                 bool fortran) {
  const std::size_t count = image::element_count(shape);
  const std::size_t size = image::type_of(stored.sample).bytes;
  std::vector<std::byte> bytes(count * size);
  if (!fortran && !stored.swapped && !stored.half) {
    std::memcpy(bytes.data(), data, bytes.size());
    return bytes;
  }
  for (std::size_t i = 0; i < count; ++i) {
    std::size_t from = fortran ? 0 : i;
    for (std::size_t axis = shape.size(), rest = i; fortran && axis-- > 0; rest /= shape[axis]) {
      from = from * shape[axis] + rest % shape[axis];
    }
    std::byte* to = &bytes[i * size];
    std::memcpy(to, data + from * stored.bytes, stored.bytes);
    if (stored.swapped) std::reverse(to, to + stored.bytes);
    if (!stored.half) continue;
    const float value = from_half(std::bit_cast<std::uint16_t>(std::array{to[0], to[1]}));
    std::memcpy(to, &value, sizeof value);
  }
  return bytes;
}

}  // namespace

ImageFile decode_npy(std::string_view file) {
  if (file.size() < 12) refuse("the .npy header is cut short");
  const int version = static_cast<unsigned char>(file[6]);
  if (version < 1 || version > 3) refuse("it has version {} of .npy; 1 to 3 are known", version);
  const std::size_t start = version == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = start; i-- > 8;) length = length << 8 | static_cast<unsigned char>(file[i]);
  if (length > file.size() - start) refuse("the .npy header is cut short");
  const std::string_view header = file.substr(start, length), data = file.substr(start + length);

  const Stored stored = type_in(header);
  const Shape shape = shape_in(header);
  ImageFile array{{{shape, stored.sample}}};
  ImageFormat& format = array.image.format;
  check_claim(format, data.size(), stored.half ? 2 : 1);
  array.channels_guessed = shape.size() == 3 && (shape[2] == 3 || shape[2] == 4);
  if (array.channels_guessed || (shape.size() == 4 && shape[3] <= 4)) {
    format.channels = shape.back();
    format.shape.pop_back();
  }
  if (format.shape.empty() || format.shape.size() > 3) {
    refuse(
        "the array has {} axes, but an image has 1 to 3, and perhaps a last one of up to 4 colours",
        shape.size());
  }
  array.image.bytes =
      row_major(data.data(), shape, stored, value_of(header, "fortran_order").starts_with("True"));
  return array;
}

std::string encode_npy(const ImageView& image, const TiffNotes& /*notes*/) {
  std::string shape;
  for (const std::size_t length : image.format.shape) shape += fmt::format("{}, ", length);
  if (image.format.channels > 1) shape += std::to_string(image.format.channels);
  const image::SampleType& type = image::type_of(image.format.sample);
  const std::string header =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
                  type.bytes == 1 ? '|' : native_order, type.kind, type.bytes, shape);
  // Version 1.0, and a header of 182 bytes, after which the data is aligned to 64.
  std::string file("\x93NUMPY\x01\x00\xB6\x00", 10);
  file += fmt::format("{:<181}\n", header);
  return file.append(reinterpret_cast<const char*>(image.bytes.data()), image.bytes.size());
}

}  // namespace grism::io
