#include "cli/frame_options.hpp"
#include "cli/json.hpp"
#include "display/window/player.hpp"

namespace grism::cli {
namespace {

int run(Options& options) {
  std::string input;
  display::Player::Settings settings;
  options.argument("IN", input, "Raw frames, or - for standard input");
  const FrameOptions frames(options);
  options.option("--rate", settings.rate, "FPS",
                 "Frames a second; by default 25 for a file, and as they come for a pipe");
  options.flag("--loop", settings.loop, "Start again after the last frame");
  options.flag("--paused", settings.paused, "Start paused");
  options.footer(
      "Space pauses. Left, Right, Home and End step. The wheel, + and - zoom; 1 is actual size "
      "and\n"
      "0 fits. Dragging pans, F fills the screen and Q quits. The pointer reads out a pixel.\n\n"
      "Example:\n"
      "  grism play capture.raw --from uyvy422 --size 1920x1080 --matrix bt709");
  options.parse();
  if (settings.rate && (*settings.rate < 0.001 || *settings.rate > 10'000)) {
    throw UsageError("--rate must be from 0.001 to 10000");
  }
  settings.name = input == "-" ? "standard input" : input;

  const Conversion conversion = frames.conversion();
  io::RawFrames source(input, conversion.from, frames.limit());
  const Device device = options.device();
  const std::size_t frame = display::Player(device, conversion, std::move(source), settings).run();
  if (options.json()) Json::object({{"frame", frame}, {"device", device.info().name}}).print();
  return 0;
}

const Subcommand play("play", "Show raw frames in a window", run);

}  // namespace
}  // namespace grism::cli
