#include "plan/pass.hpp"

#include <fmt/format.h>

#include <array>

#include "plan/integers.hpp"
#include "support/arithmetic.hpp"

namespace grism::plan {
namespace {

const char* name_of(Flow flow) {
  return std::array{"forward", "inverse", "convolve"}[static_cast<int>(flow)];
}

std::string describe_view(const View& view) {
  const std::vector<Parameter>& buffers = view.layers.front().parameters;
  std::vector<std::string> names;
  for (const Layer& layer : view.layers) {
    if (!layer.name.empty()) names.push_back(layer.name);
  }
  const std::string memory = buffers.empty() ? "memory" : buffers.front().name;
  return names.empty() ? memory : fmt::format("{} ({})", memory, fmt::join(names, ", "));
}

std::string size_of(const Job& job) {
  return fmt::format("{}{}{}", job.real ? "real " : "", job.length,
                     job.height > 1 ? fmt::format(" by {}", job.height) : "");
}

}  // namespace

std::string Job::label() const {
  return fmt::format("{} {} {} {}-{}{}{}", name_of(flow),
                     precision == Precision::f32 ? "f32" : "f64", size_of(*this),
                     time_across ? "across" : "along", frequency_across ? "across" : "along",
                     twisted ? " twisted" : "", state > 0 ? " accumulated" : "");
}

std::size_t Scheme::length() const {
  return product(radices);
}

std::string Scheme::label() const {
  return fmt::format(
      "{}{}, {} lines {}{}{}{}", std::array{"", "Rader ", "Bluestein "}[static_cast<int>(method)],
      fmt::join(radices, "x"), lines, vectors ? "in vectors" : fmt::format("on {} items", items),
      time_staged && !vectors ? ", time staged" : "",
      frequency_staged && !vectors ? ", frequency staged" : "",
      parked > 0 ? ", partly in registers" : "");
}

bool Pass::groups_follow_first_loop() const {
  // A ragged last group in each row costs little once a row has many.
  return loops.size() > 1 &&
         (loops[0].length % scheme.lines == 0 || loops[0].length >= 12 * scheme.lines);
}

std::size_t Pass::lines(std::size_t members) const {
  std::size_t count = sliced ? members : 1;
  for (std::size_t i = 0; i + (sliced ? 1 : 0) < loops.size(); ++i) count *= loops[i].length;
  return count;
}

std::size_t Pass::groups(std::size_t members) const {
  const std::size_t row = groups_follow_first_loop() ? loops[0].length : lines(members);
  return lines(members) / row * ceil_div(row, scheme.lines);
}

std::string Pass::describe() const {
  const std::string axes = second_axis ? fmt::format("axes {} and {}", line.axis, *second_axis)
                                       : fmt::format("axis {}", line.axis);
  return fmt::format("{}: {} {} as {}; {} -> {}", axes, name_of(job.flow), size_of(job),
                     scheme.label(), describe_view(in), describe_view(out));
}

std::size_t Schedule::region_offset(std::size_t region) const {
  std::size_t offset = 0;
  for (std::size_t i = 0; i < region; ++i) offset += round_up(region_bytes[i] * slice, 256);
  return offset;
}

std::string Schedule::describe() const {
  std::string text;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    text += fmt::format("pass {}, {}\n", i + 1, passes[i].describe());
  }
  if (scratch_bytes() > 0) text += fmt::format("scratch: {} bytes\n", scratch_bytes());
  if (slice < members) text += fmt::format("the batch of {} runs {} at a time\n", members, slice);
  return text;
}

}  // namespace grism::plan
