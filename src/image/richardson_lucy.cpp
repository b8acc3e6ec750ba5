#include <fmt/core.h>

#include <algorithm>

#include "image/convolver.hpp"
#include "opencl/memory.hpp"
#include "opencl/status.hpp"

namespace grism::image {
namespace {

/// An iteration is two convolutions and nothing else: the division and the product are their
/// store stages.
///
/// Blur brings in light from beyond the image. Taking a mirror image for it makes the iteration
/// diverge unless the PSF is symmetric, so the margin is estimated along with the rest: the edge
/// rule only gives the first guess, and after that nothing is observed there.
class RichardsonLucy {
 public:
  RichardsonLucy(const Device& device, const FilterJob& job, const Weights& psf)
      : device_(device),
        job_(job),
        blur_(device, job, psf, load(job), divide(job)),
        correct_(device, job, psf.mirrored(), load(job), multiply(job)),
        pack_(device, job, {{1, 1, 1}, {1}}, load(job), job.pack(), Route::direct),
        estimate_(device, job.work_bytes()),
        ratio_(device, job.work_bytes()),
        scratch_(device,
                 std::max({blur_.scratch_bytes(), correct_.scratch_bytes(), std::size_t{1}})) {}

  void enqueue(FilterRun run, std::size_t iterations) const {
    start_flat();
    opencl::Event earlier;
    for (std::size_t i = 0; i < iterations; ++i) {
      run.first_iteration = i == 0 ? 1 : 0;
      blur_.enqueue(estimate_, ratio_, run, scratch_);
      correct_.enqueue(ratio_, estimate_, run, scratch_);
      if (!run.progress) continue;
      // Waiting for the iteration before this one leaves the device busy.
      cl_event event = nullptr;
      check(clEnqueueMarkerWithWaitList(device_.queue(), 0, nullptr, &event));
      opencl::Event latest(event);
      if (event = earlier.get(); event != nullptr) check(clWaitForEvents(1, &event));
      earlier = std::move(latest);
      run.progress(static_cast<double>(i) / static_cast<double>(iterations));
    }
    pack_.enqueue(estimate_, run.result, run, nullptr);
  }

 private:
  static Stage load(const FilterJob& job) {
    return job.stage("load", "return ((global const REAL*)buffer)[offset];");
  }

  /// A blur below the transform's rounding error is noise, and may be 0 or negative.
  static Stage divide(const FilterJob& job) {
    return job.stage("divide", fmt::format(R"(
      int at = image_behind(offset, edge_zero);
      if (at < 0 && first_iteration) at = image_behind(offset, EDGE);
      ((global REAL*)buffer)[offset] =
          at < 0 ? 1 : fmax(image_read(source, at) * gain, (REAL)0) / fmax(value, (REAL){});)",
                                           job.precision == Precision::f32 ? "1e-7f" : "1e-15"));
  }

  static Stage multiply(const FilterJob& job) {
    return job.stage("multiply", "((global REAL*)buffer)[offset] *= fmax(value, (REAL)0);");
  }

  void start_flat() const {
    const float narrow = 1;
    const double wide = 1;
    const void* one = job_.precision == Precision::f32 ? static_cast<const void*>(&narrow) : &wide;
    opencl::keep_order(device_);
    check(clEnqueueFillBuffer(device_.queue(), estimate_, one, job_.real_bytes(), 0,
                              estimate_.size(), 0, nullptr, nullptr));
  }

  void check(cl_int status) const { opencl::check(status, "run Richardson-Lucy", device_); }

  Device device_;
  FilterJob job_;
  Convolver blur_, correct_, pack_;
  Buffer estimate_, ratio_, scratch_;
};

}  // namespace

Extent richardson_lucy_margin(const FilterJob& job, const Weights& psf) {
  Extent margin = {};
  for (std::size_t axis = 0; axis < 3 && job.edge != Edge::wrap && job.edge != Edge::zero; ++axis) {
    if (psf.radius(axis) == 0) continue;
    margin[axis] = fast_length(job.extent[axis] + 2 * psf.radius(axis)) - job.extent[axis];
  }
  return margin;
}

Filter richardson_lucy_filter(const Device& device, const FilterJob& job, const Weights& psf,
                              std::size_t iterations) {
  return [method = std::make_shared<RichardsonLucy>(device, job, psf),
          iterations](const FilterRun& run) { method->enqueue(run, iterations); };
}

}  // namespace grism::image
