#pragma once

#include <functional>
#include <optional>

#include "grism/convolution.hpp"
#include "grism/image.hpp"

namespace grism {

struct FilterOptions {
  ConvolutionProblem::Edge edge = ConvolutionProblem::Edge::reflect;
  /// Of the result. Without it, the image's own.
  std::optional<ImageFormat::Sample> sample = {};
  /// Multiplies the result, before it is rounded.
  double scale = 1;
  /// An image that needs more bytes of device memory is cut into tiles. 0 is half the device's.
  std::size_t memory = 0;
  /// Told now and then how much is done, from 0 to 1. What it throws ends the work.
  std::function<void(double)> progress = {};
};

struct Filtered {
  Image image;
  /// How many samples lay beyond the range of the result's type.
  std::size_t clipped = 0;
  std::size_t tiles = 1;
};

/// Convolves each channel with `kernel`, whose centre is element (length - 1) / 2, as with
/// `scipy.signal.fftconvolve(mode="same")`. A kernel with fewer axes meets each plane or row.
GRISM_API Filtered convolve(const Device& device, const ImageView& image, const ImageView& kernel,
                            const FilterOptions& options = {});

struct Deconvolution {
  enum class Method { richardson_lucy, wiener };

  Method method = Method::richardson_lucy;
  /// For Richardson-Lucy, which takes negative values in the image and the PSF for 0.
  std::size_t iterations = 30;
  /// For Wiener: the weight of smoothness, as in `skimage.restoration.wiener`.
  double balance = 0.01;
};

/// Undoes `convolve` with `psf` scaled to a sum of 1, so the result keeps the image's scale.
/// Richardson-Lucy takes a `reflect` or `nearest` edge as a first guess, which it then improves.
GRISM_API Filtered deconvolve(const Device& device, const ImageView& image, const ImageView& psf,
                              const Deconvolution& how = {}, const FilterOptions& options = {});

/// Both sum to 1. The Gaussian has an axis for each sigma and ends at four sigmas.
GRISM_API Image gaussian_kernel(const std::vector<double>& sigmas);
GRISM_API Image disk_kernel(double radius);

struct Registration {
  /// Along each axis, by how many pixels `b` is displaced from `a`: b(x) = a(x - shift).
  std::vector<double> shift;
  /// Of the pixels that then overlap: 1 for equal pictures, near 0 for unrelated ones.
  double correlation = 0;
};

/// Phase correlation of two images of one shape. `memory` is as in `FilterOptions`.
GRISM_API Registration register_images(const Device& device, const ImageView& a, const ImageView& b,
                                       std::size_t memory = 0);

}  // namespace grism
