#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/source_options.hpp"
#include "cli/window/control.hpp"
#include "display/window/analyser/inspector.hpp"
#include "io/analysis/mask_file.hpp"
#include "io/recordings/playlist.hpp"
#include "spectrum/frames.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace grism::cli {
namespace {

using display::Inspector;

struct Command {
  std::string input, screenshot, calibration;
  io::SourceOptions source;
  Inspector::Options inspector = {.colours = "inferno"};
  std::optional<io::Band> band;
  std::optional<double> start, duration;
  std::optional<std::size_t> control;
  std::size_t width = 1440, height = 900;
};

void read_command(Options& options, Command& command) {
  Inspector::Options& inspector = command.inspector;
  add_source_options(options, command.input, command.source,
                     "A recording, a folder of them, or demo; not a pipe or a radio");
  add_analyser_options(options, inspector.settings);
  options.custom("--band", "LOW:HIGH", "The frequencies shown first",
                 [&](const std::string& text) { command.band = band_in(text); });
  options.seconds("--start", command.start, "The time shown first starts here");
  options.seconds("--duration", command.duration, "And lasts so long");
  add_levels_option(options, inspector.levels);
  add_calibration_option(options, command.calibration);
  add_size_option(options, command.width, command.height);
  options.option("--out", inspector.folder, "DIR", "Where cuts and pictures are saved");
  options.option("--screenshot", command.screenshot, "FILE.png",
                 "Wait for the picture, save it and quit");
  options.option("--control", command.control, "FD", "For the tests");
  options.hide("--control");
  options.footer(
      "In the window, ? lists the keys.\n\n"
      "Examples:\n"
      "  grism inspect demo\n"
      "  grism inspect events/\n"
      "  grism inspect capture.sigmf-meta --start 12.5 --duration 80ms --screenshot burst.png");
  options.parse();

  check_options(command.source, inspector.settings);
  check_times(command.start, command.duration);
  if (command.input.empty()) throw UsageError("INPUT is required");
  if (command.screenshot == "-") throw UsageError("--screenshot needs a file's name");
  check_picture_name("--screenshot", command.screenshot);
}

/// Fits the settings to the recording, and finds the first view.
Inspector::Options prepare(const io::StreamInfo& info, bool fit_fft_size, const Command& command) {
  require(info.samples.has_value(),
          "{} is a stream, and only a recording can be inspected; "
          "grism cut saves one, and grism view shows it live",
          info.name);
  require(info.rate.has_value(), "{}: the sample rate is unknown; pass -s", info.name);
  Inspector::Options inspector = command.inspector;
  AnalyserSettings& settings = inspector.settings;
  info.require_channel(settings.channel);
  settings.format = info.format;
  settings.channels = info.channels;
  settings.swap_iq = info.swap_iq;
  while (fit_fft_size && settings.fft_size > spectrum::smallest_fft &&
         8 * settings.fft_size > info.samples) {
    settings.fft_size /= 2;
  }
  require(info.samples >= settings.span(),
          "{} is shorter than one frame: it has {} samples, and {}", info.name, *info.samples,
          io::frame_needs(settings, info, *info.samples));
  const io::Span span = io::span_of(info, command.start, command.duration);
  require(span.first < span.end, "{} has no samples in the chosen time", info.name);
  if (command.band) io::require_reach(info, *command.band);
  const io::Band band = command.band.value_or(io::reach_of(info));
  inspector.view = {{span.first / *info.rate, span.end / *info.rate}, {band.low, band.high}};
  if (!inspector.folder.empty()) std::filesystem::create_directories(inspector.folder);
  return inspector;
}

struct Opened {
  std::unique_ptr<io::Source> source;
  Inspector::Options options;
};

/// Opens the input at `place`. One that fails is taken off the list, with a warning, and the next
/// in the direction of `step` is tried.
Opened open_one(std::vector<std::string>& inputs, std::size_t place, int step, bool fit_fft_size,
                const Command& command) {
  for (;;) {
    try {
      Opened opened{io::open_source(inputs[place], command.source)};
      check_output(command.screenshot, opened.source->info().files);
      opened.options = prepare(opened.source->info(), fit_fft_size, command);
      opened.options.place = place;
      opened.options.places = inputs.size();
      return opened;
    } catch (const Error& error) {
      if (inputs.size() == 1) throw;
      command.source.warn(fmt::format("{}; it is left out", error.what()));
      inputs.erase(inputs.begin() + place);
      if (place == inputs.size() || (step < 0 && place > 0)) --place;
    }
  }
}

Json summary_of(const display::Document& document, const Inspector& inspector) {
  const io::StreamInfo& info = document.info();
  const auto& [time, band] = inspector.view();
  return Json::object({{"input", info.name},
                       {"sample_rate", info.rate},
                       {"center_frequency", info.centre},
                       {"samples", info.samples},
                       {"start_s", time.low},
                       {"duration_s", time.high - time.low},
                       {"low_hz", band.low},
                       {"high_hz", band.high},
                       {"fft_size", inspector.settings().fft_size},
                       {"rbw_hz", spectrum::rbw_of(inspector.settings()) * *info.rate}});
}

Json state_of(const display::Document& document, const Inspector& inspector,
              display::Notices& notices) {
  std::vector<std::string> texts;
  for (const auto& notice : notices.current()) texts.push_back(notice.text);
  const auto [left, top, right, bottom] = inspector.plot();
  return summary_of(document, inspector)
      .set("plot", std::vector{left, top, right, bottom})
      .set("place", inspector.options().place)
      .set("sharp", document.sharp())
      .set("readout", inspector.readout())
      .set("readings", inspector.readings())
      .set("notices", texts)
      .set("frames", inspector.frames());
}

int run(Options& options) {
  Command command;
  read_command(options, command);
  std::optional<spectrum::Calibration> calibration;
  if (options.given("--calibration")) calibration = io::read_calibration(command.calibration);
  display::Notices notices(warn);
  command.source.warn = notices.warn();
  const bool folder =
      io::holds_recordings(command.input) && std::filesystem::is_directory(command.input);
  std::vector inputs = folder ? io::recordings_in(command.input) : std::vector{command.input};
  const bool fit_fft_size = !options.given("--fft-size");
  Opened opened = open_one(inputs, 0, 1, fit_fft_size, command);
  std::optional<Control> control;
  if (command.control) control.emplace(static_cast<int>(*command.control));

  const Device device = options.device();
  display::AppWindow window("Grism", static_cast<int>(command.width),
                            static_cast<int>(command.height));
  if (control) control->send(Json::object({{"ready", true}, {"x11_window", window.x11_id()}}));
  for (;;) {
    display::Document document(device, std::move(opened.source), opened.options.settings,
                               calibration, notices, display::AppWindow::wake);
    Inspector inspector(window, document, notices, opened.options);
    const auto answer = [&](const std::string&) {
      control->send(state_of(document, inspector, notices));
    };
    while (inspector.frame() && !(document.sharp() && !command.screenshot.empty())) {
      if (control && !control->serve(answer)) break;
    }
    if (const int step = inspector.step(); step != 0) {
      command.inspector.levels = inspector.options().levels;
      command.inspector.colours = inspector.options().colours;
      opened = open_one(inputs, opened.options.place + step, step, fit_fft_size, command);
      continue;
    }
    if (!command.screenshot.empty()) write_file(command.screenshot, inspector.picture());
    if (options.json()) summary_of(document, inspector).print();
    return 0;
  }
}

const Subcommand subcommand("inspect", "Open a whole recording, to zoom, measure, cut and annotate",
                            run);

}  // namespace
}  // namespace grism::cli
