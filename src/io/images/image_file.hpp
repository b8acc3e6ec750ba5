#pragma once

#include <cstdint>
#include <string>

#include "grism/image.hpp"

namespace grism::io {

/// What a TIFF says besides its pixels, and its successor should say too.
struct TiffNotes {
  float x_resolution = 0, y_resolution = 0;
  std::uint16_t resolution_unit = 1;
  /// Lines of ImageJ's description, such as "unit=micron\nspacing=0.2\n".
  std::string calibration = {};
  /// Each channel has a page of its own; the planes are times, not depths.
  bool channel_pages = false, time_series = false;
};

struct ImageFile {
  Image image;
  /// Nothing but its length says that the last axis of this array is colour.
  bool channels_guessed = false;
  TiffNotes notes = {};

  /// Takes that guess back.
  void make_channels_an_axis();
};

/// PNG, JPEG, TIFF, .npy or a CSV matrix, whatever its name. "-" is standard input.
ImageFile read_image(const std::string& path);

/// An image and its file are in memory together, so this refuses more than half of it. `lead` is
/// the message up to the size.
void check_room(double bytes, const std::string& lead);

/// Whether `encode_image` knows the path's ending.
bool names_an_image(const std::string& path);
bool holds_stacks(const std::string& path);
/// Says why not, if that kind of file cannot hold such an image. `remedy` completes the message
/// for samples of the wrong type.
void check_writable(const std::string& path, const ImageFormat& format, const std::string& remedy);
/// A file's contents, in the format that the ending names. "-" is .npy.
std::string encode_image(const std::string& path, const ImageView& image,
                         const TiffNotes& notes = {});

}  // namespace grism::io
