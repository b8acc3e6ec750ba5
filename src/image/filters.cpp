#include "grism/filters.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "image/stack_filter.hpp"
#include "image/tiled_run.hpp"
#include "support/fail.hpp"

namespace grism {
namespace {

using namespace image;

Extent radii_times(const Weights& weights, std::size_t factor) {
  return {factor * weights.radius(0), factor * weights.radius(1), factor * weights.radius(2)};
}

/// What is common to filters that convolve with `weights`.
FilterRecipe recipe_for(const Weights& weights) {
  FilterRecipe recipe;
  recipe.halo = recipe.least_halo = radii_times(weights, 1);
  recipe.kernel = weights.extent;
  return recipe;
}

void normalise(Weights& psf) {
  const double sum = std::reduce(psf.values.begin(), psf.values.end());
  require(sum > 0 && std::isfinite(sum), "the PSF must have a positive sum, but it is {}", sum);
  for (double& value : psf.values) value /= sum;
}

}  // namespace

StackFilter image::stack_convolution(const Device& device, const ImageFormat& stack,
                                     const ImageView& kernel) {
  Weights weights = Weights::of(kernel, stack, "the kernel");
  FilterRecipe recipe = recipe_for(weights);
  recipe.scale = power_of_two_near(
      std::abs(std::ranges::max(weights.values, {}, [](double value) { return std::abs(value); })));
  for (double& value : weights.values) value /= recipe.scale;
  recipe.compile = [=](const FilterJob& job) { return convolution_filter(device, job, weights); };
  return tiled(device, std::move(recipe));
}

StackFilter image::stack_deconvolution(const Device& device, const ImageFormat& stack,
                                       const ImageView& psf, const Deconvolution& how) {
  const auto weights = std::make_shared<Weights>(Weights::of(psf, stack, "the PSF"));
  FilterRecipe recipe = recipe_for(*weights);
  recipe.least_halo = radii_times(*weights, 2);
  recipe.background = how.background;
  require(std::isfinite(how.background.value_or(0)), "the background must be finite");
  if (how.method == Deconvolution::Method::wiener) {
    require(how.balance >= 1e-30 && how.balance <= 1e30,
            "the balance must be above 0, from 1e-30 to 1e30, not {}", how.balance);
    recipe.halo = wiener_reach(*weights);
    recipe.arrays = 2;
    recipe.margin = [=](const FilterJob& job) { return wiener_margin(job, *weights); };
    recipe.compile = [=](const FilterJob& job) {
      return wiener_filter(device, job, *weights, how.balance);
    };
  } else {
    require(how.iterations > 0, "Richardson-Lucy needs at least one iteration");
    require(how.until >= 0 && how.until < 1,
            "until is a share of the misfit, such as 0.001, not {}", how.until);
    require(how.background.value_or(0) >= 0, "Richardson-Lucy takes no background below 0");
    for (double& value : weights->values) value = std::max(value, 0.0);
    // A cut's influence travels two radii an iteration, but fades long before it gets that far.
    recipe.halo = radii_times(*weights, 2 * std::min<std::size_t>(how.iterations, 4));
    recipe.arrays =
        4 + (how.method == Deconvolution::Method::accelerated ? 2 : 0) + (how.until > 0 ? 1 : 0);
    recipe.margin = [=](const FilterJob& job) { return richardson_lucy_margin(job, *weights); };
    recipe.compile = [=](const FilterJob& job) {
      return richardson_lucy_filter(device, job, *weights, how);
    };
  }
  normalise(*weights);
  return tiled(device, std::move(recipe));
}

Filtered convolve(const Device& device, const ImageView& image, const ImageView& kernel,
                  const FilterOptions& options) {
  check_format(image, "the image");
  return stack_convolution(device, image.format, kernel)(image, options);
}

Filtered deconvolve(const Device& device, const ImageView& image, const ImageView& psf,
                    const Deconvolution& how, const FilterOptions& options) {
  check_format(image, "the image");
  return stack_deconvolution(device, image.format, psf, how)(image, options);
}

}  // namespace grism
