#include "io/images/image_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "io/bytes.hpp"
#include "io/images/codecs.hpp"
#include "support/text.hpp"

namespace grism::io {
namespace {

using namespace std::string_view_literals;
using image::Sample;

struct Codec {
  const char* name;
  std::vector<std::string_view> signatures, endings;
  ImageFile (*decode)(std::string_view);
  std::string (*encode)(const ImageView&, const TiffNotes&);
  /// What it can hold. No samples means any.
  std::vector<Sample> samples = {};
  std::vector<std::size_t> channels = {};
  bool stacks = false;
};

const std::vector<Codec>& codecs() {
  // clang-format off
  static const std::vector<Codec> all = {
      {"PNG", {"\x89PNG"}, {".png"}, decode_png, encode_png, {Sample::u8, Sample::u16}, {1, 2, 3, 4}},
      {"JPEG", {"\xFF\xD8\xFF"}, {".jpg", ".jpeg"}, decode_jpeg, encode_jpeg, {Sample::u8}, {1, 3}},
      {"TIFF", {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, {".tif", ".tiff"}, decode_tiff,
       encode_tiff, {}, {}, true},
      {".npy", {"\x93NUMPY"}, {".npy"}, decode_npy, encode_npy, {}, {}, true},
      {"CSV", {}, {".csv"}, decode_csv, encode_csv, {}, {1}}};
  // clang-format on
  return all;
}

const Codec* codec_named(const std::string& path) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  for (const Codec& codec : codecs()) {
    if (std::ranges::count(codec.endings, ending) != 0) return &codec;
  }
  return nullptr;
}

const Codec& codec_to_write(const std::string& path) {
  const Codec* codec = codec_named(path == "-" ? "out.npy" : path);
  require(
      codec != nullptr,
      "cannot tell what kind of file {} is to be; end its name in .png, .tif, .jpg, .npy or .csv",
      path);
  return *codec;
}

const Codec& codec_to_read(std::string_view start, const std::string& path) {
  if (start.empty()) refuse("it is empty");
  for (const Codec& codec : codecs()) {
    for (const std::string_view signature : codec.signatures) {
      if (start.starts_with(signature)) return codec;
    }
  }
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    refuse("it is UTF-16 text; save it as UTF-8");
  }
  const Codec* named = codec_named(path);
  if (contains(start, "\0"sv) || (named != nullptr && !named->signatures.empty())) {
    refuse(
        "it is damaged, or none of PNG, JPEG, TIFF, .npy and CSV; for raw frames, use grism "
        "convert");
  }
  return codecs().back();
}

}  // namespace

void check_claim(const ImageFormat& format, std::size_t file_bytes, double ratio) {
  double bytes = static_cast<double>(format.channels * image::type_of(format.sample).bytes);
  for (const std::size_t length : format.shape) bytes *= static_cast<double>(length);
  const std::string size = image::shape_text(format.shape);
  if (bytes == 0) refuse("it holds no pixels ({})", size);
  if (bytes > ratio * static_cast<double>(file_bytes)) {
    refuse("it is damaged or cut short: it claims {} pixels, which {} bytes cannot hold", size,
           file_bytes);
  }
  check_room(bytes, fmt::format("it claims {} pixels, which take", size));
}

void check_room(double bytes, const std::string& lead) {
  const auto memory = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (2 * bytes <= memory) return;
  refuse("{} {:.0f} bytes, but the limit is half this computer's memory, {:.0f}", lead, bytes,
         memory / 2);
}

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float magnitude = exponent == 31 ? (fraction == 0 ? INFINITY : NAN)
                          : exponent == 0
                              ? std::ldexp(static_cast<float>(fraction), -24)
                              : std::ldexp(static_cast<float>(1024 + fraction), exponent - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

void ImageFile::make_channels_an_axis() {
  if (!channels_guessed) return;
  image.format.shape.push_back(std::exchange(image.format.channels, 1));
  channels_guessed = false;
}

ImageFile read_image(const std::string& path) {
  const std::shared_ptr<Bytes> bytes = open_bytes(path);
  std::string file = bytes->text(0, 4096);
  try {
    const Codec& codec = codec_to_read(file, path);
    for (std::size_t held = 0; held != file.size();) {
      held = file.size();
      check_room(static_cast<double>(bytes->size().value_or(held)), "it holds");
      file.resize(bytes->size().value_or(2 * held));
      file.resize(held + bytes->read(held, std::as_writable_bytes(std::span(file)).subspan(held)));
    }
    return codec.decode(file);
  } catch (const Error& error) {
    refuse("cannot read {}: {}", path == "-" ? "standard input" : path, error.what());
  }
}

bool names_an_image(const std::string& path) {
  return codec_named(path) != nullptr;
}

bool holds_stacks(const std::string& path) {
  return codec_to_write(path).stacks;
}

void check_writable(const std::string& path, const ImageFormat& format, const std::string& remedy) {
  const Codec& codec = codec_to_write(path);
  const auto allows = [](const auto& allowed, auto value) {
    return allowed.empty() || std::ranges::count(allowed, value) != 0;
  };
  const auto expect = [&](bool held, const std::string& what, const std::string& other_way) {
    require(held, "cannot write {}: {} holds no {}; write .tif or .npy{}", path, codec.name, what,
            other_way);
  };
  expect(codec.stacks || image::extent_of(format.shape)[0] == 1, "stack of planes", "");
  expect(allows(codec.channels, format.channels),
         format.alpha ? "alpha channel" : fmt::format("pixels of {} channels", format.channels),
         "");
  expect(allows(codec.samples, format.sample),
         fmt::format("{} samples", image::type_of(format.sample).name), remedy);
}

std::string encode_image(const std::string& path, const ImageView& image, const TiffNotes& notes) {
  check_writable(path, image.format, "");
  try {
    return codec_to_write(path).encode(image, notes);
  } catch (const Error& error) {
    refuse("cannot write {}: {}", path, error.what());
  }
}

}  // namespace grism::io
