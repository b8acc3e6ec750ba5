#pragma once

#include <csetjmp>
#include <string_view>

#include "image/samples.hpp"
#include "image/volume.hpp"
#include "io/images/image_file.hpp"
#include "support/fail.hpp"

/// Between a file's whole contents and an image. Errors leave it to the caller to name the file.
namespace grism::io {

ImageFile decode_png(std::string_view file);
ImageFile decode_jpeg(std::string_view file);
ImageFile decode_tiff(std::string_view file);
ImageFile decode_npy(std::string_view file);
ImageFile decode_csv(std::string_view file);

std::string encode_png(const ImageView& image, const TiffNotes& notes);
std::string encode_jpeg(const ImageView& image, const TiffNotes& notes);
std::string encode_tiff(const ImageView& image, const TiffNotes& notes);
std::string encode_npy(const ImageView& image, const TiffNotes& notes);
std::string encode_csv(const ImageView& image, const TiffNotes& notes);

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  fail(Error::Kind::io, format, std::forward<Values>(values)...);
}

/// Refuses a size that this computer cannot hold, or that a file of `file_bytes` cannot, given that
/// a byte of it expands to at most `ratio` bytes.
void check_claim(const ImageFormat& format, std::size_t file_bytes, double ratio);

float from_half(std::uint16_t bits);

/// False if a C library's error handler jumped to `point`. `calls` must own nothing.
template <class Calls>
bool completes(std::jmp_buf& point, Calls calls) {
  if (setjmp(point) != 0) return false;
  calls();
  return true;
}

}  // namespace grism::io
