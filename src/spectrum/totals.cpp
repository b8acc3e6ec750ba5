#include "spectrum/totals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "opencl/memory.hpp"
#include "opencl/status.hpp"
#include "spectrum/frames.hpp"
#include "spectrum/result.hpp"
#include "support/arithmetic.hpp"
#include "transfer/threads.hpp"
#include "transfer/transfer.hpp"

namespace grism::spectrum {
namespace {

constexpr std::string_view totals_source =
#include "spectrum/totals.cl.inc"
    ;

/// The sum of this many powers of floats cannot overflow, even if the samples are huge.
constexpr std::size_t most_float_steps = 128;
/// See `fold` in totals.cl.
constexpr float huge_power = 0x1p80F, huge_scale = 0x1p-48F;

cl_uint number(std::size_t value) {
  return static_cast<cl_uint>(value);
}

std::size_t fold_width(const Device& device) {
  return is_cpu(device) ? 16 : 4;
}

std::size_t row_width(const Device& device) {
  return is_cpu(device) ? 64 : 1;
}

/// A CPU must bring all the counts into its caches each time, so frames wait until their levels,
/// of a byte each, take as much memory as the counts do.
std::size_t frames_worth_counting(const Device& device, const Spectrum& spectrum) {
  const std::size_t column_bytes = (spectrum.settings.density_levels + 1) * sizeof(cl_uint);
  return is_cpu(device) ? ceil_div(column_bytes, spectrum.density.bins_per_column) : 1;
}

/// Counts are wide and many, so they are not copied along with the rest of a result.
Spectrum without_hits(const AnalyserSettings& settings) {
  // One level gives the same columns, and spares filling megabytes.
  AnalyserSettings few_levels = settings;
  few_levels.density_levels = std::min<std::size_t>(settings.density_levels, 1);
  Spectrum spectrum = empty_spectrum(few_levels);
  spectrum.settings = settings;
  spectrum.density.hits.clear();
  return spectrum;
}

}  // namespace

Totals::Totals(const Device& device, const AnalyserSettings& settings,
               const std::vector<Stage>& load_stages)
    : device_(device),
      empty_(without_hits(settings)),
      load_stages_(load_stages),
      transform_(device, settings, load_stages),
      shares_(
          ceil_div(device.info().compute_units * (is_cpu(device) ? 64 : 1024), transform_.pitch())),
      tile_(std::clamp<std::size_t>(
          std::bit_floor(device.info().local_memory / 4 / (settings.density_levels + 2)), 4, 32)),
      group_(is_cpu(device)
                 ? 1
                 : std::bit_floor(std::min<std::size_t>(device_.info().max_group_size, 256))),
      tiles_(ceil_div(empty_.density.columns, tile_)),
      hit_shares_(group_ == 1 && tiles_ > 0 ? ceil_div(4 * device.info().compute_units, tiles_)
                                            : 1),
      program_(opencl::build(device, macros(transform_).append(totals_source))),
      fold_(device, program_, "fold"),
      count_levels_(device, program_, "count_levels"),
      add_rows_(device, program_, "add_rows"),
      halve_rows_(device, program_, "halve_rows"),
      detector_(device, transform_.pitch(), settings.hop(), std::min<std::size_t>(group_, 32)) {
  shared_traces_.resize(shares_ * 4 * transform_.pitch());
  reserve(traces_, shared_traces_.size() * sizeof(float));
  drained_hits_.resize(settings.density_levels * empty_.density.columns);
  tiled_hits_.resize(hit_shares_ * tiles_ * (settings.density_levels + 1) * tile_);
  reserve(hits_, tiled_hits_.size() * sizeof(cl_uint));
  reserve(invalid_, settings.waterfall_rows * sizeof(cl_uint));
  reserve(waterfall_, settings.waterfall_rows * empty_.waterfall.columns * sizeof(float));
  reset();
}

void Totals::prepare_framewise() {
  if (!transform_.accumulates() || framewise_) return;
  const FrameTransform transform(device_, empty_.settings, load_stages_, true);
  const opencl::Program program = opencl::build(device_, macros(transform).append(totals_source));
  framewise_.emplace(
      Framewise{transform, {device_, program, "fold"}, {device_, program, "add_rows"}});
}

void Totals::set_tap(Tap tap) {
  if (tap) prepare_framewise();
  tap_ = std::move(tap);
}

void Totals::set_triggers(const std::vector<Analyser::Trigger>& triggers) {
  if (!triggers.empty()) prepare_framewise();
  detector_.set(triggers, (framewise_ ? framewise_->transform : transform_).most_runs());
}

const Totals::Framewise* Totals::framewise() const {
  return (detector_.armed() || tap_) && framewise_ ? &*framewise_ : nullptr;
}

std::string Totals::macros(const FrameTransform& transform) const {
  const AnalyserSettings& settings = empty_.settings;
  const LevelMap map(settings);
  std::string text = fmt::format(
      "#define LEVEL_SCALE {:a}f\n#define LEVEL_OFFSET {:a}f\n"
      "#define HUGE_POWER {:a}f\n#define HUGE_SCALE {:a}f\n",
      static_cast<float>(map.scale), static_cast<float>(map.offset), huge_power, huge_scale);
  for (const auto& [name, value] : std::initializer_list<std::pair<const char*, std::size_t>>{
           {"BINS", empty_.mean.size()},
           {"PITCH", transform.pitch()},
           {"PLANES", transform.accumulates() ? 3 : 1},
           {"MAY_BE_HUGE", transform.unbounded() ? 1 : 0},
           {"WIDTH", fold_width(device_)},
           {"SHARES", shares_},
           {"LEVELS", settings.density_levels},
           {"ITEMS", group_},
           {"TILE", tile_},
           {"DENSITY_BINS", empty_.density.bins_per_column},
           {"PEAK", settings.waterfall == AnalyserSettings::Row::peak ? 1 : 0},
           {"ROW_COLUMNS", std::max<std::size_t>(empty_.waterfall.columns, 1)},
           {"ROW_BINS", empty_.waterfall.bins_per_column},
           {"ROW_WIDTH", row_width(device_)}}) {
    text += fmt::format("#define {} {}\n", name, value);
  }
  return text;
}

void Totals::reserve(Store& store, std::size_t bytes) {
  if (store.memory && store.bytes >= bytes) return;
  const std::size_t size =
      round_up(std::max({bytes, store.bytes * 3 / 2, sizeof(float)}), sizeof(float));
  store = {opencl::allocate(device_, size, "the analyser"), size};
  fill(store, 0);
}

void Totals::fill(const Store& store, float value, std::size_t first, std::size_t count) const {
  opencl::check(clEnqueueFillBuffer(
                    device_.queue(), store.memory.get(), &value, sizeof value, first * sizeof value,
                    count > 0 ? count * sizeof value : store.bytes, 0, nullptr, nullptr),
                "clear the analyser's totals", device_);
  opencl::keep_order(device_);
}

template <class T>
void Totals::read(const Store& store, std::vector<T>& values) const {
  if (values.empty()) return;
  transfer::read(device_, store.memory.get(), 0, std::as_writable_bytes(std::span(values)));
}

void Totals::run(const opencl::Kernel& kernel, std::size_t items, std::size_t group) const {
  kernel.enqueue(device_.queue(), opencl::Range::linear(items, group));
  opencl::keep_order(device_);
}

void Totals::clear_counters() {
  const std::size_t plane = shares_ * transform_.pitch();
  fill(traces_, 0, 0, 3 * plane);
  fill(traces_, std::numeric_limits<float>::infinity(), 3 * plane, plane);
  fill(hits_, 0);
  fill(invalid_, 0);
  undrained_ = uncounted_ = 0;
}

void Totals::reset() {
  clear_counters();
  if (!rows_.empty() && empty_.waterfall.columns > 0) {
    fill(waterfall_, 0, 0, rows_.size() * empty_.waterfall.columns);
  }
  drained_ = empty_;
  const std::span hits = std::as_writable_bytes(std::span(drained_hits_));
  transfer::in_parts(hits.size(), [&](std::size_t offset, std::size_t count) {
    std::ranges::fill(hits.subspan(offset, count), std::byte());
  });
  rows_.clear();
  per_row_ = empty_.settings.waterfall_rows > 0 ? empty_.settings.spectra_per_row : UINT64_MAX;
}

/// Either whole rows, or a part of one.
Frames Totals::next_launch(std::size_t frames) const {
  const Framewise* const armed = framewise();
  const FrameTransform& transform = armed != nullptr ? armed->transform : transform_;
  const std::size_t runs = transform.most_runs();
  const std::size_t longest = !transform.accumulates() ? 1
                              : transform.unbounded()  ? most_float_steps
                                                       : transform.most_frames();
  frames = std::min({frames, runs * longest, transform.most_frames()});
  const bool begun = !rows_.empty() && rows_.back().frames < per_row_;
  Frames next = {.first_row = rows_.size() - (begun ? 1 : 0)};
  next.per_row = std::min<std::uint64_t>(frames, per_row_ - (begun ? rows_.back().frames : 0));
  next.steps = std::min(next.per_row, longest);
  if (next.per_row == per_row_ && frames >= 2 * per_row_) {
    // Rows that share a launch must be whole runs.
    Frames several = next;
    while (several.per_row % several.steps != 0) --several.steps;
    several.rows = std::min({frames / several.per_row, runs / several.runs_per_row(),
                             empty_.settings.waterfall_rows - next.first_row});
    if (several.rows > 1) return several;
  }
  return next;
}

void Totals::launch(const Data& samples, const Frames& frames, std::uint64_t position) {
  const Framewise* const armed = framewise();
  const FrameTransform& transform = armed != nullptr ? armed->transform : transform_;
  const std::size_t pitch = transform.pitch();
  const bool counts = empty_.density.columns > 0;
  reserve(powers_, frames.runs() * (transform.accumulates() ? 3 : 1) * pitch * sizeof(float));
  const std::size_t enough = counts ? frames_worth_counting(device_, empty_) : 0;
  if ((uncounted_ + frames.count()) * pitch > levels_.bytes) count_levels();
  reserve(levels_, counts ? std::max(frames.count(), enough) * pitch : 0);
  transform.enqueue(samples, frames, position, arguments_, powers_.memory.get(),
                    levels_.memory.get(), invalid_.memory.get());
  opencl::keep_order(device_);

  const std::size_t small_group = std::min<std::size_t>(group_, 64);
  const opencl::Kernel& fold = armed != nullptr ? armed->fold : fold_;
  const cl_uint uncounted = number(uncounted_);
  if (group_ == 1) fold.set(4, sizeof uncounted, &uncounted);
  run(fold.with(powers_.memory, number(frames.runs()), traces_.memory, levels_.memory),
      shares_ * pitch / fold_width(device_), small_group);
  if (counts) uncounted_ += frames.count();
  if (uncounted_ >= enough) count_levels();
  if (empty_.waterfall.columns > 0) {
    const std::size_t slices =
        std::min(std::bit_floor(ceil_div(frames.runs_per_row(), 4)), ceil_div(group_, 8));
    const opencl::Kernel& add_rows = armed != nullptr ? armed->add_rows : add_rows_;
    run(add_rows.with(powers_.memory, number(frames.first_row), number(frames.rows),
                      number(frames.runs_per_row()), number(slices), waterfall_.memory),
        frames.rows * ceil_div(empty_.mean.size(), row_width(device_)) * slices, group_);
  }
}

void Totals::count_levels() {
  const std::size_t frames = std::exchange(uncounted_, 0);
  if (frames == 0) return;
  // A group that counts in local memory must have enough to count to be worth clearing it.
  const std::size_t span =
      group_ == 1 ? ceil_div(frames, hit_shares_)
                  : std::max(ceil_div(frames, ceil_div(8 * device_.info().compute_units, tiles_)),
                             ceil_div<std::size_t>(1024, empty_.density.bins_per_column));
  run(count_levels_.with(levels_.memory, number(frames), number(span), hits_.memory),
      tiles_ * ceil_div(frames, span) * group_, group_);
}

void Totals::add(Data samples, std::size_t frames, std::uint64_t position) {
  const std::size_t hop = empty_.settings.hop();
  while (frames > 0) {
    if (!rows_.empty() && rows_.size() == empty_.settings.waterfall_rows &&
        rows_.back().frames == per_row_) {
      halve_waterfall();
    }
    const Frames next = next_launch(frames);
    if ((undrained_ + next.count()) * empty_.density.bins_per_column > UINT32_MAX) drain();
    launch(samples, next, position);
    detector_.test(powers_.memory.get(), next.count(), position);
    if (tap_) tap_(powers_.memory.get(), transform_.pitch(), next.count());
    for (std::size_t row = next.first_row; row < next.first_row + next.rows; ++row) {
      if (row == rows_.size()) rows_.push_back({position});
      rows_[row].frames += next.per_row;
      position += next.per_row * hop;
    }
    undrained_ += next.count();
    samples.offset += next.count() * frame_hop(empty_.settings);
    frames -= next.count();
  }
}

void Totals::halve_waterfall() {
  drain();
  run(halve_rows_.with(waterfall_.memory, number(rows_.size())), empty_.waterfall.columns,
      std::min<std::size_t>(device_.info().max_group_size, 16));
  std::vector<Row> halved;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    if (row % 2 == 0) halved.push_back({rows_[row].first_sample});
    halved.back().frames += rows_[row].frames;
    halved.back().invalid += rows_[row].invalid;
  }
  rows_ = std::move(halved);
  per_row_ *= 2;
}

void Totals::drain() {
  if (undrained_ == 0) return;
  std::vector<cl_uint> invalid(rows_.size());
  read(invalid_, invalid);
  std::uint64_t spectra = undrained_;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    rows_[row].invalid += invalid[row];
    spectra -= invalid[row];
  }
  drained_.invalid_spectra += undrained_ - spectra;
  if (spectra > 0) drain_traces(spectra);
  drain_hits();
  clear_counters();
}

void Totals::drain_traces(std::uint64_t spectra) {
  read(traces_, shared_traces_);
  const std::size_t pitch = transform_.pitch(), plane = shares_ * pitch;
  const auto earlier = static_cast<double>(drained_.spectra);
  const auto all = static_cast<double>(drained_.spectra += spectra);
  constexpr std::size_t together = 1 << 14;
  transfer::in_parallel(ceil_div(bins(), together), [&](std::size_t part) {
    const std::size_t first = part * together, count = std::min(together, bins() - first);
    const auto part_of = [&](std::vector<double>& trace) {
      return std::span(trace).subspan(first, count);
    };
    const std::span means = part_of(drained_.mean), highs = part_of(drained_.max),
                    lows = part_of(drained_.min);
    if (earlier == 0) std::ranges::fill(lows, std::numeric_limits<double>::infinity());
    for (double& mean : means) mean *= earlier;
    for (std::size_t share = 0; share < shares_; ++share) {
      for (std::size_t bin = 0; bin < count; ++bin) {
        const float* own = &shared_traces_[share * pitch + first + bin];
        const float most = own[2 * plane], least = own[3 * plane];
        means[bin] += (double{own[0]} - own[plane]) * (most > huge_power ? 1 / huge_scale : 1);
        highs[bin] = std::max<double>(highs[bin], most);
        lows[bin] = std::min<double>(lows[bin], least);
      }
    }
    for (double& mean : means) mean /= all;
  });
}

void Totals::drain_hits() {
  count_levels();
  read(hits_, tiled_hits_);
  const std::size_t levels = empty_.settings.density_levels, columns = empty_.density.columns;
  const auto add_level = [&](std::size_t level) {
    for (std::size_t tile = 0; tile < hit_shares_ * tiles_; ++tile) {
      const std::size_t first = tile % tiles_ * tile_, width = std::min(tile_, columns - first);
      const cl_uint* fresh = &tiled_hits_[(tile * (levels + 1) + level) * tile_];
      std::uint64_t* total = &drained_hits_[level * columns + first];
      for (std::size_t column = 0; column < width; ++column) total[column] += fresh[column];
    }
  };
  constexpr std::size_t together = 32;
  transfer::in_parallel(ceil_div(levels, together), [&](std::size_t part) {
    const std::size_t end = std::min(levels, (part + 1) * together);
    for (std::size_t level = part * together; level < end; ++level) add_level(level);
  });
}

Spectrum Totals::result(Spectrum spare) {
  drain();
  // These two are set aside, or the assignment would empty them and they would be zeroed again.
  std::vector<std::uint64_t> hits = std::move(spare.density.hits);
  std::vector<float> rows = std::move(spare.waterfall.power);
  Spectrum result = std::move(spare = drained_);
  hits.resize(drained_hits_.size());
  transfer::copy(std::as_bytes(std::span(drained_hits_)), std::as_writable_bytes(std::span(hits)));
  result.density.hits = std::move(hits);
  Spectrum::Waterfall& waterfall = result.waterfall;
  if (waterfall.columns == 0) return result;
  waterfall.power = std::move(rows);
  waterfall.power.resize(rows_.size() * waterfall.columns);
  read(waterfall_, waterfall.power);
  for (const Row& row : rows_) {
    const std::uint64_t spectra = row.frames - row.invalid;
    if (result.settings.waterfall == AnalyserSettings::Row::mean && spectra > 0) {
      for (float& power :
           std::span(waterfall.power)
               .subspan(waterfall.rows.size() * waterfall.columns, waterfall.columns)) {
        power /= static_cast<float>(spectra);
      }
    }
    waterfall.rows.push_back({row.first_sample, spectra});
  }
  return result;
}

}  // namespace grism::spectrum
