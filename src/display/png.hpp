#pragma once

#include <span>
#include <string>

#include "display/colours.hpp"

namespace grism::display {

/// The file of an opaque picture, from its pixels as `[row][column]`.
std::string png_of(std::span<const Colour> pixels, std::size_t width);

}  // namespace grism::display
