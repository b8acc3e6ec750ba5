#include <fmt/core.h>

#include <utility>

#include "cli/console.hpp"
#include "cli/frame_options.hpp"
#include "cli/json.hpp"
#include "io/images/frame_stream.hpp"

namespace grism::cli {
namespace {

int run(Options& options) {
  std::string input, output, to;
  options.argument("IN", input, "Raw frames, or - for standard input");
  options.argument("OUT", output,
                   "Raw frames; - for standard output; or .png, .tif, .jpg or .npy by its ending");
  const FrameOptions frames(options);
  options.option(
      "--to", to, "FORMAT",
      "rgba (the default), bgra, rgb24, gray, gray16le, grayf32le, rgbaf32le and others");
  options.footer(
      "Examples:\n"
      "  grism convert frame.bin frame.png --from rgb565le --size 640x480\n"
      "  grism convert camera.raw frame%04d.png --from bayer_rggb12le --size 1920x1200\n"
      "  ffmpeg -i in.mp4 -f rawvideo -pix_fmt nv12 - |\n"
      "    grism convert - out.raw --from nv12 --size 1920x1080 --matrix bt709 --to bgra");
  options.parse();
  if (options.json() && output == "-")
    throw UsageError("--json and OUT cannot share standard output");

  Conversion conversion = frames.conversion(to);
  check_output(output, {input, "/dev/stdin"});
  io::RawFrames source(input, conversion.from, frames.limit());
  io::FrameWriter writer(output, conversion.from, to, source.count());
  conversion.to = writer.layout();
  const Device device = options.device();
  Progress progress("Converting");
  const auto report = [&, first = true](std::size_t done) mutable {
    if (std::exchange(first, false)) catch_interrupt();
    std::optional<double> fraction;
    if (source.count()) fraction = static_cast<double>(done) / static_cast<double>(*source.count());
    progress.update(fraction, fmt::format("{} frames", done));
  };
  const std::size_t count =
      io::convert_frames(device, conversion, source, writer, report, interrupted);
  erase_progress();
  if (options.json()) {
    Json::object({{"frames", count},
                  {"width", conversion.to.width},
                  {"height", conversion.to.height},
                  {"from", conversion.from.format},
                  {"to", conversion.to.format},
                  {"device", device.info().name}})
        .print();
  }
  return 0;
}

const Subcommand convert("convert", "Convert raw frames to another pixel format or an image", run);

}  // namespace
}  // namespace grism::cli
