#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/filter_command.hpp"
#include "image/names.hpp"

namespace grism::cli {
namespace {

using Method = Deconvolution::Method;

void warn_of_negatives(const Image& image, const std::string& role) {
  const auto [least, most] = image::check_image(image, role);
  // Less than this is the rounding error of whatever made the file.
  if (least >= -1e-5 * most) return;
  warn(fmt::format("{} has values down to {:g}, which Richardson-Lucy takes for 0", role, least));
}

int run(Options& options) {
  FilterCommand command(options, "PSF");
  Deconvolution how;
  std::optional<std::size_t> iterations;
  std::optional<double> balance;
  options.choice("--method", how.method, "METHOD", "By default the first", image::method_names);
  options.option("--iterations", iterations, "N",
                 fmt::format("For Richardson-Lucy; by default {}", how.iterations));
  options.option("--balance", balance, "WEIGHT",
                 fmt::format("For Wiener: more is smoother; by default {}", how.balance));
  options.footer(
      "Examples:\n"
      "  grism deconvolve stack.tif psf.tif -o sharp.tif --iterations 50\n"
      "  grism deconvolve photo.png gaussian:2 -o sharp.png --method wiener");
  options.parse();
  const bool wiener = how.method == Method::wiener;
  if (wiener && iterations) warn("--iterations is ignored: a Wiener filter takes one step");
  if (!wiener && balance) throw UsageError("--balance is for --method wiener");
  how.iterations = iterations.value_or(how.iterations);
  how.balance = balance.value_or(how.balance);
  if (!wiener && how.iterations == 0) throw UsageError("--iterations must be 1 or more");
  if (how.balance <= 0) throw UsageError("--balance must be above 0");

  command.run("Deconvolving", [&](const Device& device, const Image& image, const Image& psf,
                                  const FilterOptions& settings) {
    if (!wiener) {
      warn_of_negatives(image, "the image");
      warn_of_negatives(psf, "the PSF");
    }
    return deconvolve(device, image, psf, how, settings);
  });
  return 0;
}

const Subcommand subcommand("deconvolve", "Sharpen an image or a stack whose blur is known", run);

}  // namespace
}  // namespace grism::cli
