#include "display/png.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "transfer/threads.hpp"

// libpng compresses on one core, which takes longer than drawing the picture. Here strips of rows
// are compressed side by side, each to a whole number of bytes, so that they join into one stream.
namespace grism::display {
namespace {

using namespace std::string_literals;

/// A strip cannot refer to the one before it, which costs about 1% at this size.
constexpr std::size_t strip_pixels = 128 << 10;

std::string big_endian(std::uint32_t number) {
  return {static_cast<char>(number >> 24), static_cast<char>(number >> 16),
          static_cast<char>(number >> 8), static_cast<char>(number)};
}

std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// Each row starts with a 0 for no filter, as filters do not help with a palette's few colours.
std::vector<Bytef> scanlines(std::span<const Colour> pixels, std::size_t width) {
  std::vector<Bytef> bytes(3 * pixels.size() + pixels.size() / width);
  auto byte = bytes.begin();
  for (std::size_t first = 0; first < pixels.size(); first += width) {
    *byte++ = 0;
    for (const Colour pixel : pixels.subspan(first, width)) {
      *byte++ = pixel >> 16, *byte++ = pixel >> 8, *byte++ = pixel;
    }
  }
  return bytes;
}

std::string deflated(std::span<Bytef> bytes, bool last) {
  constexpr int level = 3, no_header = -MAX_WBITS, usual_memory = 8;
  // A flush takes a few bytes more than zlib's bound allows for.
  std::string packed(compressBound(bytes.size()) + 16, '\0');
  z_stream stream = {.next_in = bytes.data(),
                     .avail_in = static_cast<uInt>(bytes.size()),
                     .next_out = reinterpret_cast<Bytef*>(packed.data()),
                     .avail_out = static_cast<uInt>(packed.size())};
  int status =
      deflateInit2(&stream, level, Z_DEFLATED, no_header, usual_memory, Z_DEFAULT_STRATEGY);
  if (status == Z_OK) status = deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (stream.avail_out == 0) status = Z_BUF_ERROR;
  if (status < Z_OK) fail(Error::Kind::io, "cannot encode the picture: {}", zError(status));
  return packed;
}

}  // namespace

std::string png_of(std::span<const Colour> pixels, std::size_t width) {
  struct Strip {
    std::string chunk;
    uLong checksum = 0;
    z_off_t bytes = 0;
  };
  const std::size_t each = round_up(strip_pixels, width);
  std::vector<Strip> strips(ceil_div(pixels.size(), each));
  transfer::in_parallel(strips.size(), [&](std::size_t index) {
    const std::span<const Colour> rest = pixels.subspan(index * each);
    std::vector<Bytef> bytes = scanlines(rest.first(std::min(each, rest.size())), width);
    strips[index] = {chunk("IDAT", deflated(bytes, rest.size() <= each)),
                     adler32(1, bytes.data(), bytes.size()), static_cast<z_off_t>(bytes.size())};
  });

  const std::string rgb_in_bytes = "\x08\x02\0\0\0"s, zlib_header = {0x78, 0x5E};
  std::string file =
      "\x89PNG\r\n\x1A\n" +
      chunk("IHDR", big_endian(width) + big_endian(pixels.size() / width) + rgb_in_bytes) +
      chunk("sRGB", "\0"s) + chunk("IDAT", zlib_header);
  uLong checksum = 1;
  for (const Strip& strip : strips) {
    file += strip.chunk;
    checksum = adler32_combine(checksum, strip.checksum, strip.bytes);
  }
  return file + chunk("IDAT", big_endian(checksum)) + chunk("IEND", "");
}

}  // namespace grism::display
