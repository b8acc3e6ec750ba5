#include "cli/filter_command.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/console.hpp"
#include "cli/json.hpp"
#include "image/names.hpp"
#include "io/images/kernel_file.hpp"
#include "io/numbers.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace grism::cli {

void add_memory_option(Options& options, std::size_t& bytes) {
  const auto take = [&bytes](const std::string& text) {
    std::string number = lower_case(text);
    number.erase(number.find_last_not_of("ib") + 1);
    const std::size_t prefix = number.empty() ? 0 : std::string_view("kmg").find(number.back()) + 1;
    if (prefix != 0) number.pop_back();
    const double size =
        std::ldexp(io::parse_number(number).value_or(0), static_cast<int>(10 * prefix));
    if (size < 1 || size > 0x1p60) {
      throw UsageError(fmt::format("\"{}\" is not a size such as 500M or 2G", text));
    }
    bytes = static_cast<std::size_t>(size);
  };
  options.custom("--memory", "SIZE", "The device memory to use, such as 2G; by default half", take);
}

FilterCommand::FilterCommand(Options& options, const std::string& kernel) : options_(options) {
  options.argument("IMAGE", image_, "PNG, JPEG, TIFF, .npy or CSV, or - for standard input");
  options.argument(kernel, kernel_,
                   "Such a file, or gaussian:SIGMA, gaussian:ZxYxX or disk:RADIUS");
  options.option("-o,--output", output_, "OUT",
                 ".png, .tif, .jpg, .npy or .csv, or - for .npy on standard output");
  options.choice("--edge", settings_.edge, "EDGE",
                 "What lies beyond the image, by default the first", image::edge_names);
  options.choice("--type", settings_.sample, "TYPE", "Of the result, by default the image's",
                 image::sample_names);
  options.option("--scale", settings_.scale, "FACTOR", "Multiplies the result");
  add_memory_option(options, settings_.memory);
}

void FilterCommand::run(const std::string& activity, const Apply& apply, const std::string& hint) {
  if (output_.empty()) throw UsageError("name the result with -o OUT");
  if (options_.json() && output_ == "-")
    throw UsageError("--json and OUT cannot share standard output");
  if (output_ != "-" && !io::names_an_image(output_)) {
    throw UsageError(fmt::format("{} must end in .png, .tif, .jpg, .npy or .csv", output_));
  }
  check_output(output_, {image_, kernel_, "/dev/stdin"});
  io::ImageFile file = io::read_image(image_);
  const Image kernel = io::read_kernel(kernel_, file);
  ImageFormat format = file.image.format;
  format.sample = settings_.sample.value_or(format.sample);
  io::check_writable(output_, format, ", or pass --type uint8, and --scale if the values need it");
  // Tried now, so that a folder that takes no files does not cost the work.
  if (std::error_code ignored; !std::filesystem::is_other(output_, ignored)) {
    const OutputFile trial(output_);
  }

  const Device device = options_.device();
  const Filtered result = [&] {
    std::optional<Progress> progress;
    settings_.progress = [&](double fraction) {
      // The first step includes compiling, which would swell the estimate of the time left.
      if (!progress && fraction > 0) progress.emplace(activity);
      if (progress) progress->update(fraction);
    };
    return apply(device, file.image, kernel, settings_);
  }();
  file.image = {};
  write_file(output_, io::encode_image(output_, result.image, file.notes));

  const char* type = image::type_of(format.sample).name;
  if (result.clipped != 0) {
    warn(
        fmt::format("{} of {} samples were clipped to the range of {}; to keep them, write .tif or "
                    ".npy with --type float{}{}",
                    result.clipped, image::element_count(format.shape) * format.channels, type,
                    format.sample == image::Sample::f32 ? 64 : 32, hint));
  }
  if (!options_.json()) return;
  Json::object({{"shape", format.shape},
                {"channels", format.channels},
                {"type", type},
                {"clipped", result.clipped},
                {"tiles", result.tiles},
                {"device", device.info().name}})
      .print();
}

}  // namespace grism::cli
