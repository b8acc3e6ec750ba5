#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "cli/json.hpp"
#include "cli/options.hpp"
#include "timing/workloads.hpp"

namespace grism::cli {
namespace {

using timing::Case;

std::vector<Case> read_cases(const std::vector<std::string>& texts) {
  try {
    std::vector<Case> cases(texts.size());
    std::ranges::transform(texts, cases.begin(), Case::parse);
    return cases;
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
}

std::size_t usual_bytes(const DeviceInfo& info) {
  const std::size_t wanted = (info.type == DeviceInfo::Type::cpu ? 16 : 512) << 20;
  return std::min({wanted, info.max_allocation / 2, info.global_memory / 8});
}

/// Rows appear as they are measured, because each may have to compile first.
template <class... Values>
void show(const Options& options, fmt::format_string<Values...> format, Values&&... values) {
  if (options.json()) return;
  fmt::print(format, std::forward<Values>(values)...);
  std::fflush(stdout);
}

Json time_transforms(const Options& options, const Device& device, const std::vector<Case>& cases) {
  if (cases.empty()) return std::vector<Json>();
  show(options, "\n{:<28}{:>9}{:>11}{:>11}{:>15}\n", "Transform", "batch", "ms", "copy ms",
       "speed vs copy");
  std::vector<Json> rows;
  for (const Case& transform : cases) {
    const auto [ms, copy_ms] = timing::time_transform(device, transform);
    show(options, "{:<28}{:>9}{:>11.3f}{:>11.3f}{:>14.2f}x\n", transform.name(), transform.batch,
         ms, copy_ms, copy_ms / ms);
    rows.push_back(Json::object({{"case", transform.name()},
                                 {"batch", transform.batch},
                                 {"seconds", ms / 1e3},
                                 {"copy_seconds", copy_ms / 1e3}}));
  }
  return rows;
}

Json time_analyser(const Options& options, const Device& device, std::size_t bytes) {
  show(options, "\nAnalyser (1024 points, cs16, no overlap, traces and density)\n");
  const timing::AnalyserRates rates = timing::time_analyser(device, bytes);
  const auto row = [&](const char* name, double rate) {
    show(options, "{:<37}{:>11.0f} MS/s\n", name, rate / 1e6);
  };
  row("samples on the device", rates.from_device);
  row("samples in pinned host memory", rates.from_host);
  row("the upload alone", rates.upload);
  return Json::object({{"from_device_samples_per_second", rates.from_device},
                       {"from_host_samples_per_second", rates.from_host},
                       {"upload_samples_per_second", rates.upload}});
}

int run(Options& options) {
  std::vector<std::string> texts;
  options.arguments("CASE", texts, "A transform such as \"r2c f32 1920x1080\", fastest axis first",
                    false);
  options.footer(
      "A case is c2c, r2c or c2r; f32 or f64; a shape; and optionally \"inverse\" or "
      "\"in-place\".\nThe case \"analyser\" times that.\nWithout cases, this times some usual "
      "transforms and the analyser.\n"
      "No transform can be faster than the copy, which moves its data once.");
  options.parse();
  if (texts.empty()) {
    texts = {"c2c f32 64",   "c2c f32 256",  "c2c f32 1024",      "c2c f32 4096",
             "c2c f32 1009", "r2c f32 1024", "r2c f32 1920x1080", "analyser"};
  }
  const bool analyser = std::erase_if(texts, [](const std::string& text) {
                          return lower_case(text) == "analyser";
                        }) > 0;
  std::vector<Case> cases = read_cases(texts);
  const Device device = options.device();
  const std::size_t bytes = usual_bytes(device.info());
  for (Case& transform : cases) transform = transform.filling(bytes);

  show(options, "{}, driver {}\n", device.info().name, device.info().driver);
  Json result = Json::object({{"device", device.info().name}, {"driver", device.info().driver}});
  result.set("transforms", time_transforms(options, device, cases));
  result.set("analyser", analyser ? time_analyser(options, device, bytes) : Json());
  if (options.json()) result.print();
  return 0;
}

const Subcommand bench("bench", "Time transforms and the analyser on a device", run);

}  // namespace
}  // namespace grism::cli
