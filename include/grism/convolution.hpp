#pragma once

#include "grism/plan.hpp"

namespace grism {

/// What to convolve. The input is `[batch][shape...]`, the kernels are
/// `[kernels][kernel_shape...]` and the output is `[batch][kernels][output_shape()...]`.
/// Strides and a stage's `index` count those leading axes even where their length is 1.
struct GRISM_API ConvolutionProblem {
  /// The first three are `scipy.signal.fftconvolve`'s. `circular` wraps around, has the
  /// input's shape, and takes the kernel's first element as its origin.
  enum class Mode { full, same, valid, circular };
  /// What lies beyond the input in `full` and `same`, named as in `scipy.ndimage`.
  enum class Edge { zero, reflect, nearest, wrap };

  Shape shape = {}, kernel_shape = {};
  Mode mode = Mode::full;
  Edge edge = Edge::zero;
  /// Input, kernels and output are all real, or all complex.
  bool real = true;
  /// Correlate: the kernel is conjugated and reversed.
  bool correlate = false;
  std::size_t batch = 1, kernels = 1;
  Precision precision = Precision::f32;
  Layout input = {}, kernel = {}, output = {};

  /// Of one result, without the two leading axes.
  Shape output_shape() const;
};

/// Transforms the kernels once and keeps their spectra. The plan that it returns convolves:
/// forward, multiply and inverse share the innermost pass. `kernels` is read on the device's
/// queue before this returns; `arguments` are for the kernel's own stages.
GRISM_API Plan plan_convolution(const Device& device, const ConvolutionProblem& problem,
                                const Data& kernels, const std::vector<Argument>& arguments = {});

}  // namespace grism
