#pragma once

#include "grism/convolution.hpp"
#include "plan/endpoint.hpp"
#include "plan/scheduler.hpp"

namespace grism::plan {

/// A convolution problem that has been checked. Its schedules have the axes of the output.
class Convolution {
 public:
  /// Throws, naming the field, if no device could do it.
  explicit Convolution(ConvolutionProblem problem);

  struct Recipes {
    /// Its output is the `spectrum` that the other one reads.
    Recipe kernels;
    Recipe convolve;
  };
  Recipes recipes(Chooser& chooser) const;
  /// The real numbers of one transform, which some buffer must hold.
  std::size_t points() const;

 private:
  struct Axis;
  Axis axis_of(std::size_t axis, Chooser& chooser) const;
  Shape spectrum_shape(const std::vector<Axis>& axes, std::size_t first_length) const;
  Step transform_inner_axes(Scheduler& scheduler, const std::vector<Axis>& axes, bool kernel,
                            std::size_t room) const;
  bool is_real(std::size_t axis) const;

  ConvolutionProblem problem_;
  Endpoint input_, kernel_, output_;
  View in_, taps_, out_;
  std::vector<std::string> stage_labels_;
};

}  // namespace grism::plan
