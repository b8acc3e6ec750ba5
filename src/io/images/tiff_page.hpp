#pragma once

#include "grism/image.hpp"
#include "io/images/tiff_handle.hpp"

namespace grism::io {

/// The current page of a TIFF, as rows and columns of whole samples.
Image read_tiff_page(const TiffHandle& tiff, std::size_t file_bytes);

/// How many bytes of samples one byte of the current page can stand for.
double tiff_expansion(const TiffHandle& tiff);

}  // namespace grism::io
