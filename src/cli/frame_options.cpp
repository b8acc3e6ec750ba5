#include "cli/frame_options.hpp"

#include <fmt/core.h>

#include "image/conversion_kernel.hpp"
#include "io/numbers.hpp"

namespace grism::cli {
namespace {

/// From `least` to `most` numbers, between any of `separators`.
template <class T>
std::vector<T> list_of(std::optional<T> (*parse)(std::string_view), std::string_view text,
                       const char* separators, std::size_t least, std::size_t most,
                       const char* what) {
  std::vector<T> values;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    const std::optional<T> value = parse(text.substr(start, end - start));
    if (!value) {
      values.clear();
      break;
    }
    values.push_back(*value);
    start = std::min(text.find_first_not_of(separators, end), text.size()) + (end == text.size());
  }
  if (values.size() >= least && values.size() <= most) return values;
  throw UsageError(fmt::format("\"{}\" is not {}", text, what));
}

}  // namespace

FrameOptions::FrameOptions(Options& options) {
  using Matrix = Conversion::Matrix;
  using Range = Conversion::Range;
  FrameLayout& from = conversion_.from;
  options.option("--from", from.format, "FORMAT",
                 "The pixel format, such as rgb565le, uyvy422, nv12, gray12le or bayer_rggb8");
  options.custom("--size", "WIDTHxHEIGHT", "In pixels", [&from](const std::string& text) {
    const auto sides = list_of(io::parse_count, text, "xX*,×", 2, 2, "a size such as 640x480");
    from.width = sides[0];
    from.height = sides[1];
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
                 {{"bt601", Matrix::bt601}, {"bt709", Matrix::bt709}, {"bt2020", Matrix::bt2020}});
  options.choice("--range", conversion_.range, "RANGE", "Of YUV, by default the first",
                 {{"limited", Range::limited}, {"full", Range::full}});
  options.custom("--levels", "BLACK:WHITE", "The source codes that become black and white",
                 [this](const std::string& text) {
                   const auto ends =
                       list_of(io::parse_number, text, ":", 2, 2, "a pair such as 100:3000");
                   conversion_.levels = {ends[0], ends[1]};
                 });
  options.custom("--stage", "CODE", "OpenCL C that changes `value`, each pixel's RGBA from 0 to 1",
                 [this](const std::string& text) {
                   conversion_.on_store = {{"--stage", text}};
                 });
}

void FrameOptions::set_planes(const std::string& text, std::size_t FrameLayout::Plane::*field) {
  const auto values = list_of(io::parse_count, text, ",", 1, 3, "a number of bytes for each plane");
  std::vector<FrameLayout::Plane>& planes = conversion_.from.planes;
  planes.resize(std::max(planes.size(), values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) planes[i].*field = values[i];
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
