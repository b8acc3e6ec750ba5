#include "codegen/prefetch.hpp"

#include <cstdlib>

#include "codegen/side.hpp"
#include "support/arithmetic.hpp"

namespace grism::codegen {
namespace {

/// One buffer of a side, taken as evenly spaced. Where layers or a row's end make that untrue, the
/// prefetch is merely wasted.
struct Target {
  std::string name, buffer;
  const plan::Storage& storage;
  bool loads;
  std::size_t length;
  /// In bytes.
  std::ptrdiff_t element, element_pitch, line_pitch;
};

std::ptrdiff_t element_bytes(const plan::Storage& storage, const plan::Job& job) {
  const std::ptrdiff_t number = storage.half ? 2 : job.point_bytes() / 2;
  return storage.real || storage.planar ? number : 2 * number;
}

std::vector<Target> targets_of(const Writer& w) {
  const plan::Pass& pass = w.pass;
  std::vector<Target> targets;
  if (!pass.scheme.vectors || pass.out.reducer || pass.loops.empty()) return targets;
  for (const bool loads : {true, false}) {
    const std::optional<plan::Storage>& storage = (loads ? pass.in : pass.out).layers[0].memory;
    if (!storage || (!loads && storage == pass.in.layers[0].memory)) continue;
    const bool frequency = (loads ? w.tile.sweeps.front() : w.tile.sweeps.back()).frequency_side;
    const std::ptrdiff_t element = element_bytes(*storage, pass.job);
    const auto pitch = [&](const plan::Dimension& index) -> std::ptrdiff_t {
      return element * storage->strides[index.axis] *
             (frequency ? index.frequency_step : index.time_step);
    };
    for (const plan::Parameter& buffer : storage->buffers()) {
      targets.push_back({buffer.name + "_ahead", buffer.name, *storage, loads,
                         plan::side_length(pass.job, frequency), element, pitch(pass.line),
                         pitch(pass.loops[0])});
    }
  }
  return targets;
}

/// The steps of `pitch` bytes that one prefetch covers.
std::size_t covered(std::ptrdiff_t pitch) {
  constexpr std::ptrdiff_t cache_line = 64;
  return std::max<std::ptrdiff_t>(1, cache_line / std::max<std::ptrdiff_t>(1, std::abs(pitch)));
}

}  // namespace

void declare_prefetches(Writer& w) {
  // A small group is done before memory answers.
  constexpr std::size_t least_bytes_ahead = 32 << 10;
  const std::size_t bytes = w.job().length * w.scheme().lines * w.job().point_bytes();
  const auto ahead = static_cast<int>(ceil_div(least_bytes_ahead, bytes));
  for (const Target& target : targets_of(w)) {
    w.line("ulong {} = (ulong){};", target.name, target.buffer);
    w.line("const uindex_t {}_group = group + {};", target.name,
           (w.pass.backwards ? -1 : 1) * (target.loads ? ahead : ahead - 1));
    w.line("{{\nconst uindex_t group = {}_group;", target.name);
    w.line("const int w = 0;");
    declare_line(w, true);
    (target.loads ? Side::in(w) : Side::out(w)).declare_coordinates("x");
    w.line("{} += (long)({}) * {};\n}}", target.name, target.storage.offset(), target.element);
  }
}

void write_prefetches(Writer& w, const plan::Sweep& sweep) {
  const std::size_t sweeps = w.tile.sweeps.size() - 2, before = &sweep - w.tile.sweeps.data() - 1;
  for (const Target& target : targets_of(w)) {
    const std::size_t share = ceil_div(target.length, sweeps), each = ceil_div(share, sweep.rounds);
    w.line("#pragma unroll\nfor (int i = 0; i < {}; i += {}) {{", each,
           covered(target.element_pitch));
    w.line("#pragma unroll\nfor (int w = 0; w < {}; w += {}) {{", w.scheme().lines,
           covered(target.line_pitch));
    w.line("GRISM_PREFETCH({} + ({} + (long)b * {} + i) * {} + (long)w * {});", target.name,
           before * share, each, target.element_pitch, target.line_pitch);
    w.close(2);
  }
}

void prefetch_for_later_group(Writer& w) {
  const plan::Pass& pass = w.pass;
  const std::optional<plan::Storage>& storage = pass.in.layers[0].memory;
  if (pass.prefetch_distance == 0 || !storage) return;
  constexpr std::size_t fetched_bytes = 128;
  const std::size_t element = element_bytes(*storage, pass.job), step = fetched_bytes / element;
  const std::size_t row = plan::side_length(pass.job, w.tile.sweeps.front().frequency_side);
  const std::size_t pieces = ceil_div(row * pass.job.height, step);
  w.line("\n// Fetch a later group's input into the cache.");
  w.line("const uindex_t later = get_group_id(0) + {};", pass.prefetch_distance);
  w.line("for (uint u = item; u < {} && later < get_num_groups(0); u += {}) {{",
         pieces * pass.scheme.lines, pass.scheme.items);
  w.line("const uindex_t group = {}later;", pass.backwards ? "get_num_groups(0) - 1 - " : "");
  w.line("const int w = u / {};", pieces);
  declare_line(w, true);
  Side::in(w).declare_coordinates("x");
  for (const plan::Parameter& buffer : storage->buffers()) {
    const std::string address =
        fmt::format("(global const char*){} + (long)({}) * {} + u % {} * {}", buffer.name,
                    storage->offset(), element, pieces, fetched_bytes);
    // A simulator checks the address of a load.
    w.line(fmt::runtime(pass.ptx ? R"(asm volatile("prefetch.global.L2 [%0];" : : "l"({}));)"
                                 : "(void)*(volatile global const char*)({});"),
           address);
  }
  w.close();
}

}  // namespace grism::codegen
