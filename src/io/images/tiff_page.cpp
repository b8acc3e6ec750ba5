#include "io/images/tiff_page.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "io/images/codecs.hpp"
#include "support/arithmetic.hpp"

namespace grism::io {
namespace {

using std::uint16_t, std::uint32_t;

/// How a page stores its samples: in blocks, which are strips or tiles.
struct Page {
  explicit Page(const TiffHandle& tiff);

  ImageFormat format;
  std::size_t bits, block_rows, block_columns, block_channels;
  uint16_t photometric;
  bool half = false;
};

Page::Page(const TiffHandle& tiff)
    : format{{tiff.field<uint32_t>(TIFFTAG_IMAGELENGTH), tiff.field<uint32_t>(TIFFTAG_IMAGEWIDTH)}},
      bits(tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE)),
      photometric(tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK)) {
  if (photometric == PHOTOMETRIC_YCBCR &&
      tiff.field<uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_JPEG) {
    TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    photometric = PHOTOMETRIC_RGB;
  }
  if (photometric > PHOTOMETRIC_PALETTE) {
    refuse("the TIFF is in CMYK, Lab or another colour space that is not RGB or grey");
  }
  const uint16_t kind = tiff.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  half = kind == SAMPLEFORMAT_IEEEFP && bits == 16;
  const bool plain = kind == SAMPLEFORMAT_UINT || kind == SAMPLEFORMAT_VOID;
  const std::size_t held = half ? 32 : plain && bits < 16 ? round_up(bits, 8) : bits;
  const char letter = plain                         ? 'u'
                      : kind == SAMPLEFORMAT_INT    ? 'i'
                      : kind == SAMPLEFORMAT_IEEEFP ? 'f'
                                                    : 'c';
  const image::SampleType* type = held % 8 == 0 ? image::find_type(letter, held / 8) : nullptr;
  if (type == nullptr) {
    refuse("the TIFF's samples are {} of {} bits, which Grism does not read",
           letter == 'c' ? "complex numbers" : "numbers", bits);
  }
  format.sample = type->sample;
  format.channels = tiff.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
  uint16_t extras = 0, *meanings = nullptr;
  TIFFGetFieldDefaulted(tiff, TIFFTAG_EXTRASAMPLES, &extras, &meanings);
  format.alpha =
      extras != 0 && extras < format.channels && meanings[extras - 1] != EXTRASAMPLE_UNSPECIFIED;

  const bool tiled = TIFFIsTiled(tiff) != 0;
  block_rows =
      tiled ? tiff.field<uint32_t>(TIFFTAG_TILELENGTH)
            : std::min<std::size_t>(tiff.field<uint32_t>(TIFFTAG_ROWSPERSTRIP), format.shape[0]);
  block_columns = tiled ? tiff.field<uint32_t>(TIFFTAG_TILEWIDTH) : format.shape[1];
  block_channels =
      tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? 1 : format.channels;
  if (tiff.field<uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) {
    refuse("the TIFF keeps a volume in one page; save it as a page for each plane");
  }
}

/// Copies sample `index` of a stored row.
void copy_sample(const Page& page, const unsigned char* row, std::size_t index, std::byte* to) {
  if (page.half) {
    const float value =
        from_half(std::bit_cast<uint16_t>(std::array{row[2 * index], row[2 * index + 1]}));
    std::memcpy(to, &value, sizeof value);
  } else if (page.bits % 8 == 0) {
    std::memcpy(to, row + index * page.bits / 8, page.bits / 8);
  } else {
    uint16_t code = 0;
    for (std::size_t bit = index * page.bits; bit < (index + 1) * page.bits; ++bit) {
      code = code << 1 | (row[bit / 8] >> (7 - bit % 8) & 1);
    }
    if (page.bits < 8) *to = static_cast<std::byte>(code);
    if (page.bits > 8) std::memcpy(to, &code, sizeof code);
  }
}

void copy_row(const Page& page, const unsigned char* row, std::size_t columns, std::byte* to) {
  const std::size_t size = image::type_of(page.format.sample).bytes;
  const std::size_t count = columns * page.block_channels;
  const std::size_t step = page.format.channels / page.block_channels;
  if (step == 1 && page.bits == 8 * size) {
    std::memcpy(to, row, count * size);
    return;
  }
  for (std::size_t i = 0; i < count; ++i) copy_sample(page, row, i, to + i * step * size);
}

std::vector<std::byte> read_blocks(const TiffHandle& tiff, const Page& page) {
  const std::size_t height = page.format.shape[0], width = page.format.shape[1];
  const std::size_t size = image::type_of(page.format.sample).bytes;
  const std::size_t pixel = size * page.format.channels;
  const std::size_t row_bytes = ceil_div(page.block_columns * page.block_channels * page.bits, 8);
  const bool tiled = TIFFIsTiled(tiff) != 0;
  // Memory is touched only as it fills, so that a damaged file costs little.
  const auto block = std::make_unique_for_overwrite<unsigned char[]>(page.block_rows * row_bytes);
  std::vector<std::byte> bytes;
  bytes.reserve(page.format.bytes());
  const image::Extent blocks = {ceil_div(height, page.block_rows),
                                ceil_div(width, page.block_columns),
                                page.format.channels / page.block_channels};
  image::for_each_index(blocks, [&](image::Extent at) {
    const std::size_t top = at[0] * page.block_rows, left = at[1] * page.block_columns;
    const std::size_t rows = std::min(page.block_rows, height - top);
    const auto wanted = static_cast<tmsize_t>((tiled ? page.block_rows : rows) * row_bytes);
    tiff.check(wanted ==
               (tiled ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, at[2]),
                                            block.get(), wanted)
                      : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, at[2]), block.get(),
                                             wanted)));
    bytes.resize((top + rows) * width * pixel);
    for (std::size_t row = 0; row < rows; ++row) {
      copy_row(page, &block[row * row_bytes], std::min(page.block_columns, width - left),
               &bytes[((top + row) * width + left) * pixel + at[2] * size]);
    }
  });
  return bytes;
}

Image through_palette(const TiffHandle& tiff, const Image& indices) {
  uint16_t* maps[3] = {};
  tiff.check(indices.format.channels == 1 && indices.format.sample <= image::Sample::u16 &&
             indices.format.sample != image::Sample::i8 &&
             TIFFGetField(tiff, TIFFTAG_COLORMAP, &maps[0], &maps[1], &maps[2]) == 1);
  Image colours{{indices.format.shape, image::Sample::u8, 3}};
  for (const double index : image::values_of(indices)) {
    for (const uint16_t* map : maps) {
      colours.bytes.push_back(static_cast<std::byte>(map[static_cast<std::size_t>(index)] >> 8));
    }
  }
  return colours;
}

void invert(Image& image, std::size_t bits) {
  const image::Sample sample = image.format.sample;
  if (image::type_of(sample).kind != 'u' || bits > 32) return;
  std::vector<double> values = image::values_of(image);
  const auto white = static_cast<double>((std::uint64_t{1} << bits) - 1);
  for (std::size_t i = 0; i < values.size(); i += image.format.channels)
    values[i] = white - values[i];
  image::copy_samples({std::as_bytes(std::span(values)).data(), image::Sample::f64},
                      {image.bytes.data(), sample}, values.size());
}

}  // namespace

double tiff_expansion(const TiffHandle& tiff) {
  const uint16_t compression = tiff.field<uint16_t>(TIFFTAG_COMPRESSION);
  const std::size_t bits = tiff.field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
  // Narrow samples and halves widen, and a palette index becomes three colours.
  const double widening = bits < 8 ? 24 : 3;
  return widening * (compression == COMPRESSION_NONE ? 1 : 1 << 15);
}

Image read_tiff_page(const TiffHandle& tiff, std::size_t file_bytes) {
  const Page page(tiff);
  check_claim(page.format, file_bytes, tiff_expansion(tiff));
  check_claim({{page.block_rows, page.block_columns}, page.format.sample, page.block_channels},
              file_bytes, tiff_expansion(tiff));
  Image image{page.format, read_blocks(tiff, page)};
  if (page.photometric == PHOTOMETRIC_MINISWHITE) invert(image, page.bits);
  // ImageJ saves measured grey values with the colours that it shows them in.
  const std::string_view description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  if (page.photometric == PHOTOMETRIC_PALETTE && !description.starts_with("ImageJ=")) {
    return through_palette(tiff, image);
  }
  return image;
}

}  // namespace grism::io
