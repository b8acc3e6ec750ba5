#include <fmt/core.h>

#include <algorithm>

#include "image/convolver.hpp"
#include "opencl/memory.hpp"
#include "opencl/status.hpp"

namespace grism::image {
namespace {

constexpr const char* element = "((global REAL*)buffer)[offset]";

Stage load(const FilterJob& job) {
  return job.stage("load", fmt::format("return {};", element));
}

Stage store_positive(const FilterJob& job, const char* assignment) {
  return job.stage("store", fmt::format("{} {} fmax(value, (REAL)0);", element, assignment));
}

/// A blur below the transform's rounding error is noise, and may be 0 or negative.
Stage divide(const FilterJob& job) {
  return job.stage("divide",
                   fmt::format(R"(
    const int at = image_behind(offset, column, edge_zero);
    const REAL seen = fmax(image_read(source, max(at, 0)) * gain, (REAL)0);
    const REAL ratio = seen / fmax(value, (REAL){});
    {} = at < 0 ? 1 : ratio;)",
                               job.precision == Precision::f32 ? "1e-7f" : "1e-15", element));
}

Convolver copying(const Device& device, const FilterJob& job, const Stage& from, const Stage& to) {
  return {device, job, {{1, 1, 1}, {1}}, from, to, Route::direct};
}

/// In place, makes the margin continue the image by the edge rule.
Convolver continuing(const Device& device, const FilterJob& job) {
  const Stage from = job.stage("continue", R"(
    const uint at = image_behind(offset, column, EDGE), line = at / COLUMNS, sheet = line / ROWS;
    const uint padded_sheet = sheet / PLANES * PADDED_PLANES + sheet % PLANES;
    return ((global REAL*)buffer)[(padded_sheet * PADDED_ROWS + line % ROWS) * PADDED_COLUMNS +
                                  at % COLUMNS];)");
  const std::string to =
      fmt::format("if (image_behind(offset, column, edge_zero) < 0) {} = value;", element);
  return copying(device, job, from, job.stage("margin", to));
}

/// An iteration is two convolutions and nothing else: the division and the product are stages.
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
        correct_(device, job, psf.mirrored(), load(job), store_positive(job, "*=")),
        pack_(copying(device, job, load(job), job.pack())),
        estimate_(device, job.work_bytes()),
        ratio_(device, job.work_bytes()),
        scratch_(device,
                 std::max({blur_.scratch_bytes(), correct_.scratch_bytes(), std::size_t{1}})) {
    if (job.edge == Edge::zero) return;
    extend_.emplace(copying(device, job, job.unpack(), store_positive(job, "=")));
    if (job.margin != Extent{}) continue_.emplace(continuing(device, job));
  }

  void enqueue(const FilterRun& run, std::size_t iterations) const {
    start_flat();
    opencl::Event earlier;
    for (std::size_t i = 0; i < iterations; ++i) {
      // A flat estimate blurs to 1, so the first ratio is the image, extended by the edge rule.
      if (i == 0 && extend_) {
        extend_->enqueue(run.source, ratio_, run, nullptr);
      } else {
        blur_.enqueue(estimate_, ratio_, run, scratch_);
      }
      correct_.enqueue(ratio_, estimate_, run, scratch_);
      // The margin wraps around, so that first correction mixed opposite edges there.
      if (i == 0 && continue_) continue_->enqueue(estimate_, estimate_, run, nullptr);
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
  std::optional<Convolver> extend_, continue_;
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
