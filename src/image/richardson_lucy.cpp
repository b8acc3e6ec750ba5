#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "image/convolver.hpp"
#include "image/survey.hpp"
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

/// A blur below the transform's rounding error is noise, and may be 0 or negative. With `judged`,
/// each element's term of the I-divergence is kept too.
Stage divide(const FilterJob& job, bool judged) {
  Stage stage = job.stage(
      "divide", fmt::format(R"(
    const int at = image_behind(offset, column, edge_zero);
    const REAL seen = fmax(image_read(source, max(at, 0)) * gain, (REAL)0);
    const REAL expected = fmax(value + background, (REAL){}), ratio = seen / expected;
    {} = at < 0 ? 1 : ratio;)",
                            job.precision == Precision::f32 ? "1e-7f" : "1e-15", element));
  if (!judged) return stage;
  stage.code +=
      "\nmisfit[offset] = at < 0 ? 0 : expected - seen + (ratio > 0 ? seen * log(ratio) : 0);";
  return stage.buffer(job.real_name(), "misfit");
}

/// With momentum, an iteration starts from a point beyond the `latest` estimate, along the step
/// from the `older` one. That point stays positive, since no product brings a pixel back from 0.
/// It is computed wherever it is needed, and the result goes to a third array: if a stage wrote to
/// an array that it reads, a GPU would wait for each load in turn.
Stage with_momentum(const FilterJob& job, std::string name, const std::string& code) {
  const std::string ahead =
      "const REAL now = latest[offset];\n"
      "const REAL ahead = fmax(now + momentum * (now - older[offset]), now / 4);\n";
  const std::string unchanging = fmt::format("restrict {}", job.real_name());
  return job.stage(std::move(name), ahead + code)
      .buffer(unchanging, "latest")
      .buffer(unchanging, "older")
      .scalar(job.real_name(), "momentum");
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
  RichardsonLucy(const Device& device, const FilterJob& job, const Weights& psf,
                 const Deconvolution& how)
      : device_(device),
        job_(job),
        how_(how),
        blur_(device, job, psf,
              accelerated() ? with_momentum(job, "ahead", "return ahead;") : load(job),
              divide(job, how.until > 0)),
        correct_(device, job, psf.mirrored(), load(job),
                 accelerated()
                     ? with_momentum(job, "correct",
                                     fmt::format("{} = ahead * fmax(value, (REAL)0);", element))
                     : store_positive(job, "*=")),
        pack_(copying(device, job, load(job), job.pack())),
        estimate_(device, job.work_bytes()),
        ratio_(device, job.work_bytes()),
        older_(accelerated() ? Buffer(device, job.work_bytes()) : estimate_),
        next_(accelerated() ? Buffer(device, job.work_bytes()) : estimate_),
        scratch_(device,
                 std::max({blur_.scratch_bytes(), correct_.scratch_bytes(), std::size_t{1}})) {
    if (how.until > 0)
      misfit_.emplace(Buffer(device, job.work_bytes()),
                      Survey(device, job.real_sample(), job.precision));
    if (job.edge == Edge::zero) return;
    extend_.emplace(copying(device, job, job.unpack(), store_positive(job, "=")));
    if (job.margin != Extent{}) continue_.emplace(continuing(device, job));
  }

  std::size_t enqueue(const FilterRun& run) {
    start_flat(estimate_);
    if (accelerated()) start_flat(older_);
    opencl::Event earlier;
    double misfit = HUGE_VAL;
    std::size_t done = 0;
    for (bool improving = true; improving && done < how_.iterations; ++done) {
      iterate(run, done);
      // The first iteration starts from a flat estimate, whose fit says nothing.
      if (misfit_ && done > 0) {
        const double before = std::exchange(misfit, misfit_->second(misfit_->first).sum);
        improving = misfit < before * (1 - how_.until);
      }
      if (!run.progress) continue;
      // Waiting for the iteration before this one leaves the device busy.
      cl_event event = nullptr;
      check(clEnqueueMarkerWithWaitList(device_.queue(), 0, nullptr, &event));
      opencl::Event latest(event);
      if (event = earlier.get(); event != nullptr) check(clWaitForEvents(1, &event));
      earlier = std::move(latest);
      run.progress(static_cast<double>(done) / static_cast<double>(how_.iterations));
    }
    pack_.enqueue(estimate_, run.result, run.arguments());
    return done;
  }

 private:
  bool accelerated() const { return how_.method == Deconvolution::Method::accelerated; }

  void iterate(const FilterRun& run, std::size_t done) {
    const std::vector<Argument> plain = run.arguments();
    std::vector<Argument> arguments = plain;
    if (accelerated()) {
      const auto k = static_cast<double>(done);
      arguments = run.arguments(
          {{"latest", estimate_}, {"older", older_}, {"momentum", std::max(k - 1, 0.0) / (k + 2)}});
    }
    // A flat estimate blurs to 1, so the first ratio is the image, extended by the edge rule.
    if (done == 0 && extend_) {
      extend_->enqueue(run.source, ratio_, plain);
    } else {
      std::vector<Argument> judged = arguments;
      if (misfit_) judged.emplace_back("misfit", misfit_->first);
      blur_.enqueue(estimate_, ratio_, judged, scratch_);
    }
    correct_.enqueue(ratio_, next_, arguments, scratch_);
    std::swap(older_, estimate_);
    std::swap(estimate_, next_);
    // The margin wraps around, so that first correction mixed opposite edges there.
    if (done == 0 && continue_) continue_->enqueue(estimate_, estimate_, plain);
  }

  void start_flat(const Buffer& estimate) const {
    const float narrow = 1;
    const double wide = 1;
    const void* one = job_.precision == Precision::f32 ? static_cast<const void*>(&narrow) : &wide;
    opencl::keep_order(device_);
    check(clEnqueueFillBuffer(device_.queue(), estimate, one, job_.real_bytes(), 0, estimate.size(),
                              0, nullptr, nullptr));
  }

  void check(cl_int status) const { opencl::check(status, "run Richardson-Lucy", device_); }

  Device device_;
  FilterJob job_;
  Deconvolution how_;
  Convolver blur_, correct_, pack_;
  std::optional<Convolver> extend_, continue_;
  /// An iteration writes `next_`, and the three estimates then move up. Without momentum they are
  /// one.
  Buffer estimate_, ratio_, older_, next_, scratch_;
  std::optional<std::pair<Buffer, Survey>> misfit_;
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
                              const Deconvolution& how) {
  return [method = std::make_shared<RichardsonLucy>(device, job, psf, how)](const FilterRun& run) {
    return method->enqueue(run);
  };
}

}  // namespace grism::image
