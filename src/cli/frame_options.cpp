#include "cli/frame_options.hpp"

#include <fmt/core.h>

#include "image/conversion_kernel.hpp"
#include "image/names.hpp"
#include "io/numbers.hpp"

namespace grism::cli {

FrameOptions::FrameOptions(Options& options) {
  FrameLayout& from = conversion_.from;
  options.option("--from", from.format, "FORMAT",
                 "The pixel format, such as rgb565le, uyvy422, nv12, gray12le or bayer_rggb8");
  options.custom("--size", "WIDTHxHEIGHT", "In pixels", [&from](const std::string& text) {
    const auto size = parse_size(text);
    if (!size) throw UsageError(fmt::format("\"{}\" is not a size such as 640x480", text));
    std::tie(from.width, from.height) = *size;
  });
  options.custom("--pitch", "BYTES[,BYTES]", "From row to row, for the first plane or for each",
                 [this](const std::string& text) { set_planes(text, &FrameLayout::Plane::pitch); });
  options.custom(
      "--offset", "BYTES[,BYTES]", "Where in a frame the first plane, or each, starts",
      [this](const std::string& text) { set_planes(text, &FrameLayout::Plane::offset); });
  options.option("--stride", from.stride, "BYTES", "From frame to frame");
  options.flag("--bottom-up", from.bottom_up, "The last row comes first");
  options.option("--frames", limit_, "N", "Take only the first N frames");
  options.choice("--matrix", conversion_.matrix, "MATRIX", "Of YUV, by default the first",
                 image::matrix_names);
  options.choice("--range", conversion_.range, "RANGE", "Of YUV, by default the first",
                 image::range_names);
  options.custom("--levels", "BLACK:WHITE", "The source codes that become black and white",
                 [this](const std::string& text) {
                   const auto ends = parse_range(text);
                   if (!ends) {
                     throw UsageError(fmt::format("\"{}\" is not a pair such as 100:3000", text));
                   }
                   conversion_.levels = {ends->first, ends->second};
                 });
  options.custom("--stage", "CODE", "OpenCL C that changes `value`, each pixel's RGBA from 0 to 1",
                 [this](const std::string& text) {
                   conversion_.on_store = {{"--stage", text}};
                 });
}

void FrameOptions::set_planes(const std::string& text, std::size_t FrameLayout::Plane::*field) {
  const std::vector<std::string> fields = split_fields(text, ",");
  std::vector<FrameLayout::Plane>& planes = conversion_.from.planes;
  planes.resize(std::max(planes.size(), fields.size()));
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::optional<std::size_t> bytes = io::parse_count(fields[i]);
    if (!bytes)
      throw UsageError(fmt::format("\"{}\" is not a number of bytes for each plane", text));
    planes[i].*field = *bytes;
  }
}

Conversion FrameOptions::conversion(const std::string& to) const {
  if (conversion_.from.format.empty() || conversion_.from.width + conversion_.from.height == 0) {
    throw UsageError("raw frames need a format and a size, such as --from nv12 --size 640x480");
  }
  if (limit_ == 0U) throw UsageError("--frames must be 1 or more");
  Conversion conversion = conversion_;
  if (!to.empty()) conversion.to.format = to;
  try {
    return image::checked(conversion);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

}  // namespace grism::cli
