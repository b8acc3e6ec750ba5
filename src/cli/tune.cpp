#include <fmt/core.h>

#include "cli/console.hpp"
#include "cli/json.hpp"
#include "cli/options.hpp"
#include "fft/tuning_file.hpp"
#include "timing/tuner.hpp"

namespace grism::cli {
namespace {

timing::Case parse_shape(const std::string& text) try {
  return timing::Case::parse(text.find(' ') == std::string::npos ? "c2c f32 " + text : text);
} catch (const Error& error) {
  throw UsageError(error.what());
}

int run(Options& options) {
  std::vector<std::string> shapes;
  std::optional<std::size_t> batch;
  std::size_t breadth = 12;
  options.arguments("SHAPE", shapes, "Such as 1000 or \"r2c f64 1920x1080\", fastest axis first");
  options.option("--batch", batch, "N",
                 "Transforms in one run (default: enough to fill the device)");
  options.option("--candidates", breadth, "N", "How many to time for each choice (default 12)");
  options.parse();
  if (batch == 0U || breadth == 0) throw UsageError("--batch and --candidates must be at least 1");
  std::vector<timing::Case> cases;
  cases.reserve(shapes.size());
  for (const std::string& shape : shapes) cases.push_back(parse_shape(shape));

  const Device device = options.device();
  const std::size_t bytes = device.info().type == DeviceInfo::Type::cpu ? 16 << 20 : 256 << 20;
  // A file that cannot be kept should fail before the wait, not after it.
  fft::store_tuning(device, {});
  std::vector<Json> results;
  for (timing::Case& transform : cases) {
    transform = transform.filling(std::min(bytes, device.info().max_allocation / 2));
    transform.batch = batch.value_or(transform.batch);
    timing::Tuned tuned;
    {
      Progress progress("Tuning " + transform.name());
      tuned = timing::tune(device, transform, breadth, [&](const timing::Tuned& so_far) {
        progress.update({}, fmt::format("{} plans", so_far.tried));
      });
    }
    fft::store_tuning(device, tuned.answers);
    if (tuned.rejected > 0) warn(fmt::format("{} plans failed or were wrong", tuned.rejected));
    results.push_back(Json::object({{"case", transform.name()},
                                    {"batch", transform.batch},
                                    {"default_seconds", tuned.before_ms / 1e3},
                                    {"tuned_seconds", tuned.after_ms / 1e3},
                                    {"plans", tuned.tried},
                                    {"rejected", tuned.rejected}}));
    if (options.json()) continue;
    fmt::print("{}, batch of {}: {:.4g} ms by default, {:.4g} ms with the best of {} plans\n{}\n",
               transform.name(), transform.batch, tuned.before_ms, tuned.after_ms, tuned.tried,
               tuned.passes);
  }
  const std::string file = fft::tuning_path().string();
  if (options.json()) {
    Json::object({{"device", device.info().name}, {"file", file}, {"transforms", results}}).print();
  } else {
    fmt::print("Plans for {} now follow {}\n", device.info().name, file);
  }
  return 0;
}

const Subcommand tune("tune", "Find and remember the fastest kernels for some shapes", run);

}  // namespace
}  // namespace grism::cli
