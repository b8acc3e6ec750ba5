#pragma once

#include "io/images/image_file.hpp"

namespace grism::io {

/// The kernel for `image` that `text` names: a file, "gaussian:SIGMA", "gaussian:ZxYxX" or
/// "disk:RADIUS". One of three axes settles that an array of 3 or 4 columns is a stack, not
/// colours.
Image read_kernel(const std::string& text, ImageFile& image);

}  // namespace grism::io
