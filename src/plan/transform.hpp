#pragma once

#include "plan/endpoint.hpp"
#include "plan/scheduler.hpp"

namespace grism::plan {

/// A problem that has been checked, and can be scheduled for any device.
class Transform {
 public:
  /// Throws, naming the field, if no device could do it.
  explicit Transform(Problem problem);

  Recipe recipe(Chooser& chooser) const;
  /// The real numbers of one transform, which some buffer must hold.
  std::size_t points() const;

 private:
  Endpoint endpoint(bool input) const;
  /// The full extent of an axis on one side.
  std::size_t extent(std::size_t axis, bool input) const;
  std::vector<std::size_t> order() const;
  std::optional<std::size_t> batch_axis() const;
  double scale() const;
  bool transformed(std::size_t axis) const;
  bool tangled() const;
  /// Nothing is padded or cropped.
  bool is_whole() const;
  Flow flow() const;
  Scheduler scheduler_for(Chooser& chooser) const;
  Schedule axis_by_axis(Chooser& chooser, const std::vector<std::size_t>& axes, bool in_scratch,
                        std::optional<std::size_t> paired = {}) const;
  std::optional<Schedule> by_planes(Chooser& chooser) const;
  Schedule halving_first(Chooser& chooser, const std::vector<std::size_t>& axes) const;

  Problem problem_;
  Endpoint input_, output_;
  View in_, out_;
  std::vector<std::string> stage_labels_;
};

}  // namespace grism::plan
