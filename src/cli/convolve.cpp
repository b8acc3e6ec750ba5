#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "cli/filter_command.hpp"
#include "image/samples.hpp"
#include "support/fail.hpp"

namespace grism::cli {
namespace {

int run(Options& options) {
  FilterCommand command(options, "KERNEL");
  bool normalize = false;
  options.flag("--normalize", normalize, "Divide the kernel by its sum");
  options.footer(
      "Examples:\n"
      "  grism convolve photo.jpg disk:12 -o soft.png\n"
      "  grism convolve cells.tif sobel.csv -o edges.tif --type float32");
  options.parse();

  std::string hint;
  const auto apply = [&](const Device& device, const Image& image, const Image& kernel,
                         FilterOptions settings) {
    image::check_image(kernel, "the kernel");
    const std::vector<double> weights = image::values_of(kernel);
    const double sum = std::reduce(weights.begin(), weights.end());
    if (normalize) {
      const auto add_size = [](double total, double weight) { return total + std::abs(weight); };
      require(std::abs(sum) > 1e-6 * std::accumulate(weights.begin(), weights.end(), 0.0, add_size),
              "cannot normalize a kernel whose sum is 0");
      settings.scale /= sum;
    } else if (sum > 1.01) {
      hint = fmt::format(", or pass --normalize: the kernel's sum is {:g}", sum);
    }
    return convolve(device, image, kernel, settings);
  };
  command.run("Convolving", apply, hint);
  return 0;
}

const Subcommand subcommand("convolve", "Convolve an image or a stack with a kernel", run);

}  // namespace
}  // namespace grism::cli
