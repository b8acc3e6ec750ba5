#include "io/images/kernel_file.hpp"

#include <algorithm>
#include <filesystem>

#include "grism/filters.hpp"
#include "image/samples.hpp"
#include "io/numbers.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace grism::io {
namespace {

/// The numbers after the colon.
std::vector<double> sizes_in(const std::string& text, std::size_t most) {
  std::vector<double> sizes;
  for (std::size_t end = text.find(':'); end != std::string::npos;) {
    const std::size_t start = end + 1;
    end = text.find('x', start);
    const std::optional<double> size = parse_number(text.substr(start, end - start));
    require(size && sizes.size() < most,
            "\"{}\" is no kernel; write gaussian:1.5, gaussian:3x1.5x1.5 (planes, rows, columns) "
            "or disk:4",
            text);
    sizes.push_back(*size);
  }
  return sizes;
}

/// Many programs save a grey picture as RGB or RGBA.
Image as_grey(Image picture, const std::string& path) {
  const ImageFormat& format = picture.format;
  if (format.channels == 1) return picture;
  const std::vector<double> values = image::values_of(picture);
  const std::size_t colours = format.channels - (format.alpha ? 1 : 0);
  std::vector<double> grey;
  for (std::size_t at = 0; at < values.size(); at += format.channels) {
    const double* pixel = &values[at];
    require(std::equal(pixel + 1, pixel + colours, pixel),
            "{} is in colour, but a kernel must be grey", path);
    // A shape drawn on a transparent ground weighs as much as it is opaque.
    grey.push_back(format.alpha ? *pixel * pixel[colours] / image::opaque(format.sample) : *pixel);
  }
  return image::image_of(format.shape, grey);
}

Image kernel_named(const std::string& text, std::size_t axes) {
  const std::string lower = lower_case(text);
  if (lower.starts_with("disk:") || lower.starts_with("disc:")) {
    return disk_kernel(sizes_in(lower, 1)[0]);
  }
  if (lower.starts_with("gaussian:")) {
    const std::vector<double> sigmas = sizes_in(lower, 3);
    return gaussian_kernel(sigmas.size() == 1 ? std::vector(axes, sigmas[0]) : sigmas);
  }
  require(!contains(text, ":") || std::filesystem::exists(text),
          "\"{}\" is no file, nor gaussian:SIGMA or disk:RADIUS", text);
  ImageFile file = read_image(text);
  file.make_channels_an_axis();
  return as_grey(std::move(file.image), text);
}

}  // namespace

Image read_kernel(const std::string& text, ImageFile& image) {
  Image kernel = kernel_named(text, image.image.format.shape.size());
  if (kernel.format.shape.size() == 3) image.make_channels_an_axis();
  return kernel;
}

}  // namespace grism::io
