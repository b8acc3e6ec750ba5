#include "display/instrument.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "display/paint.hpp"
#include "display/units.hpp"
#include "io/analysis/mask_file.hpp"
#include "io/numbers.hpp"
#include "spectrum/frames.hpp"
#include "support/text.hpp"

namespace grism::display {
namespace {

using namespace std::chrono_literals;
using Kind = spectrum::Trigger::Kind;
using live::Monitor;

constexpr double loudest_dbfs = 300;
constexpr std::size_t most_catches = 2000;
/// Of the recording. A replay that has got further is being watched, and goes on.
constexpr double replay_restart_seconds = 5;
/// Rows that are shown above an event that is gone to.
constexpr std::int64_t rows_after_event = 24;

double tens_below(double decibels) {
  return 10 * std::floor(decibels / 10);
}

double tens_above(double decibels) {
  return 0 - tens_below(-decibels);  // Never -0, which would be shown so.
}

double median_dbfs(std::vector<float> powers) {
  // A sweep has no power yet where it has not been.
  if (std::ranges::max(powers) > 0) std::erase(powers, 0.0F);
  const auto middle = powers.begin() + std::ssize(powers) / 2;
  std::ranges::nth_element(powers, middle);
  return decibels(*middle);
}

bool is_same(const live::Catch& a, const live::Catch& b) {
  return std::abs(a.seconds - b.seconds) <= std::min(a.duration, b.duration) / 2 &&
         a.bandwidth <= 2 * b.bandwidth && b.bandwidth <= 2 * a.bandwidth &&
         std::abs(a.hertz - b.hertz) <= std::min(a.bandwidth, b.bandwidth) / 2;
}

/// A short recording is spread over enough rows to be seen.
Preferences suited(const Instrument::Options& options, const io::StreamInfo& info) {
  Preferences preferences = options.preferences;
  if (info.samples && info.rate && !options.keep_row_time) {
    preferences.times.row = std::min(preferences.times.row, *info.samples / *info.rate / 250);
  }
  return preferences;
}

}  // namespace

Instrument::Instrument(const Device& device, live::Feed& feed, Notices& notices, Options options)
    : feed(feed),
      notices(notices),
      device_name(device.info().name),
      preferences(suited(options, feed.info())),
      trigger(options.trigger),
      show_events(trigger.kind == Kind::emissions),
      options_(std::move(options)),
      untouched_(preferences),
      setup_(wanted_setup()),
      session_(device, feed, setup_, options_.plan, options_.report, notices.warn()),
      status_(feed.status()),
      fitted_(options_.keep_levels) {
  const io::StreamInfo& info = feed.info();
  live::Traces empty{.settings = preferences.analyser, .rate = info.rate.value_or(1)};
  empty.bins = spectrum::BinAxis::of(empty.settings, info.centre.value_or(0), empty.rate);
  traces_ = newest_traces_ = std::make_shared<live::Traces>(empty);
  news_.settings = setup_.analyser;
}

live::Setup Instrument::wanted_setup() {
  // The density's range is part of a kernel, so it is wider than the view and changes seldom.
  const auto [low, high] = preferences.levels;
  if (low < density_levels_.low || high > density_levels_.high ||
      high - low < 0.4 * (density_levels_.high - density_levels_.low)) {
    const double margin = std::ceil(0.2 * (high - low));
    density_levels_ = {std::floor(low) - margin, std::ceil(high) + margin};
  }
  const auto fits = [&] {
    const AnalyserSettings& chosen = preferences.analyser;
    return chosen.span() <= feed.longest_frame() &&
           spectrum::frame_length(chosen) <= spectrum::longest_frame;
  };
  if (!fits()) notices.tell("This band takes no larger FFT; start again with a finer --rbw", true);
  while (!fits()) preferences.analyser.fft_size /= 2;
  AnalyserSettings settings = sharpened(preferences.analyser);
  settings.density_levels = 255;
  settings.density_bottom_dbfs = density_levels_.low;
  settings.density_top_dbfs = density_levels_.high;
  return {settings, trigger, preferences.times};
}

/// Zooms the analyser in on what is in view. A trigger must go on seeing the whole band.
AnalyserSettings Instrument::sharpened(const AnalyserSettings& whole) {
  if (trigger.kind != Kind::none || zoom_pane || span == Range{0, 1}) return whole;
  const Axis fractions = axis_of(spectrum::BinAxis::of(whole, 0, 1));
  return spectrum::zoomed_towards(whole, fractions.value(span.low), fractions.value(span.high),
                                  longest_zoom(), sharp_centre_);
}

/// A frame should not be so long that the display stands still.
std::uint64_t Instrument::longest_zoom() const {
  const io::StreamInfo& info = feed.info();
  return std::min({feed.longest_frame(), info.samples.value_or(UINT64_MAX) / 2,
                   static_cast<std::uint64_t>(2 * info.rate.value_or(1))});
}

bool Instrument::update() {
  if (live::Setup wanted = wanted_setup(); wanted != setup_) {
    setup_ = std::move(wanted);
    session_.ask([setup = setup_](Monitor& monitor) { monitor.change(setup); });
  }
  const AnalyserSettings old = news_.settings;
  news_ = session_.take();
  status_ = feed.status();
  const AnalyserSettings& now = news_.settings;
  if (now.span() != old.span() || now.band_centre != old.band_centre || now.window != old.window ||
      now.overlap != old.overlap) {
    show_again();
  }
  count_spectra();
  rows_made_ += std::ssize(news_.rows);
  for (live::WaterfallRow& row : news_.rows) rows_.push_back(std::move(row));
  while (rows_.size() > live::Scope::most_rows) rows_.pop_front();
  if (held_row_) held_row_ = std::max(*held_row_, rows_made_ - std::ssize(rows_));
  for (const live::Catch& caught : news_.catches) {
    if (!caught.lost.empty()) notices.tell("An event is lost: " + caught.lost);
    // A recording that loops gives its events again, or the starts of them.
    const auto again = std::ranges::find_if(catches_, std::bind_front(is_same, caught));
    if (feed.info().samples && again != catches_.end()) {
      if (caught.duration > again->duration) *again = caught;
      continue;
    }
    catches_.push_back(caught);
    if (catches_.size() > most_catches) catches_.pop_front();
  }

  if (news_.traces && news_.traces->bins.count > 0) newest_traces_ = news_.traces;
  const bool fresh = !frozen_ && newest_traces_ != traces_;
  if (fresh) take_traces(newest_traces_);
  if (pause_at_event && !news_.catches.empty() && !paused()) toggle_pause();
  return fresh;
}

void Instrument::take_traces(std::shared_ptr<const live::Traces> fresh) {
  if (fresh->settings != traces_->settings) tone_shape_ = spectrum::ToneShape(fresh->settings);
  traces_ = std::move(fresh);
  ++revision_;
  if (traces_->live.empty() || std::exchange(fitted_, true)) return;
  const double floor = median_dbfs(traces_->live);
  const Preferences old = preferences, usual;
  fit_levels();
  // Levels that the user once chose stay, unless they would show nothing of this signal.
  if (floor >= old.levels.low - 10 && floor <= old.levels.high) {
    if (old.levels != usual.levels) preferences.levels = old.levels;
    if (old.waterfall_levels != usual.waterfall_levels) {
      preferences.waterfall_levels = old.waterfall_levels;
    }
  }
  untouched_.levels = preferences.levels;
  untouched_.waterfall_levels = preferences.waterfall_levels;
}

/// A recording that stands still would otherwise keep showing the old settings.
void Instrument::show_again() {
  if (status_.paused) return skip(-std::max(0.05, 1.0 * news_.settings.span() / traces_->rate));
  // One turn of the wheel makes several changes, and the last of them must show from the start.
  const bool just_begun = replaying_ && status_.position < replay_restart_seconds * traces_->rate;
  replaying_ = status_.ended || just_begun;
  if (replaying_) feed.seek(0);
}

void Instrument::count_spectra() {
  const std::chrono::duration<double> passed = Clock::now() - counted_at_;
  if (passed < 1s) return;
  spectra_a_second_ = static_cast<double>(news_.counts.spectra - counted_spectra_) / passed.count();
  counted_spectra_ = news_.counts.spectra;
  counted_at_ = Clock::now();
}

void Instrument::finish() {
  const bool ended = feed.status().ended;
  session_.finish();
  update();
  // The last picture shows the input as it was, not that it was cut off.
  status_.ended = ended;
}

double Instrument::centre() const {
  const AnalyserSettings& settings = traces_->settings;
  const double middle = traces_->bins.frequency(spectrum::bins_below_centre(settings));
  // Whole millihertz, without the rounding of the way there and back.
  return std::round(1000 * (middle - settings.band_centre * traces_->rate)) / 1000;
}

double Instrument::resolution_bandwidth() const {
  return traces_->noise_bandwidth_bins * traces_->bins.width;
}

double Instrument::shortest_burst_seconds() const {
  return static_cast<double>(spectrum::shortest_full_burst(traces_->settings)) / traces_->rate;
}

const spectrum::Mask* Instrument::mask() const {
  if (trigger.kind == Kind::learned) return news_.learned_mask.get();
  return trigger.kind == Kind::mask ? &trigger.mask : nullptr;
}

const live::WaterfallRow* Instrument::row(std::int64_t number) const {
  const std::int64_t index = number - (rows_made_ - std::ssize(rows_));
  return index >= 0 && index < std::ssize(rows_) ? &rows_[index] : nullptr;
}

void Instrument::scroll(std::int64_t rows) {
  const std::int64_t oldest = rows_made_ - std::max<std::int64_t>(std::ssize(rows_) - 32, 0);
  held_row_ = std::clamp(top_row() - rows, oldest, rows_made_);
  if (held_row_ == rows_made_ && !frozen_) held_row_.reset();
}

void Instrument::go_to(const live::Catch& caught) {
  chosen_ = caught;
  const Axis shares = axis_of(spectrum::BinAxis::of(preferences.analyser, centre(), traces_->rate));
  const double share = shares.pixel(caught.hertz), width = span.high - span.low;
  if (share < span.low || share > span.high) {
    span.low = std::clamp(share - width / 2, 0.0, 1 - width);
    span.high = span.low + width;
  }
  for (std::int64_t number = rows_made_ - 1; row(number) != nullptr; --number) {
    const live::WaterfallRow& one = *row(number);
    if (!one.levels || caught.seconds < one.seconds || caught.seconds >= one.end_seconds) continue;
    // Its start is in view, and its end too unless it is long.
    const auto rows =
        static_cast<std::int64_t>(std::min(caught.duration / one.nominal_seconds, 80.0));
    held_row_ = std::min(number + rows + rows_after_event, rows_made_);
    return;
  }
  if (!feed.info().samples) return notices.tell("That event has left the waterfall");
  held_row_.reset();
  seek(caught.seconds - rows_after_event * preferences.times.row);
}

bool Instrument::may_be_logarithmic() const {
  return !preferences.analyser.format.complex && centre() == 0;
}

Axis Instrument::axis_of(const spectrum::BinAxis& bins) const {
  return {logarithmic() ? std::max(bins.low(), bins.width / 2) : bins.low(), bins.high(), 0, 1,
          logarithmic()};
}

Range Instrument::hertz_of(Range part) const {
  const Axis axis = axis_of(spectrum::BinAxis::of(preferences.analyser, centre(), traces_->rate));
  return {axis.value(part.low), axis.value(part.high)};
}

void Instrument::zoom(Range& part, double factor, double about, double shift) const {
  const Range now = hertz_of(part);
  // Eight bins, of the finest zoom that there could be.
  const double bin =
      trigger.kind != Kind::none || zoom_pane ? INFINITY : traces_->rate / longest_zoom();
  const double least =
      8 * std::min(bin, traces_->bins.width) / (now.high - now.low) * (part.high - part.low);
  const double width = std::clamp((part.high - part.low) * factor, std::min(least, 1.0), 1.0);
  const double low = std::lerp(part.low, part.high, about) + (shift - about) * width;
  part.low = std::clamp(low, 0.0, 1 - width);
  part.high = part.low + width;
}

void Instrument::move_levels(double decibels) {
  for (Range* levels : {&preferences.levels, &preferences.waterfall_levels}) {
    if (std::abs(levels->low + decibels) > loudest_dbfs) continue;
    if (std::abs(levels->high + decibels) > loudest_dbfs) continue;
    *levels = {levels->low + decibels, levels->high + decibels};
  }
}

void Instrument::fit_levels() {
  if (traces_->live.empty() || traces_->max.empty()) return;
  const double peak = std::clamp(decibels(std::ranges::max(traces_->max)), -140.0, 280.0);
  const double floor = std::clamp(median_dbfs(traces_->live), peak - 120, peak);
  // What is quiet now leaves room for bursts, up to a little above full scale.
  const double top = tens_above(std::max(peak + 5, std::min(floor + 80, 10.0)));
  preferences.levels = {tens_below(floor - 20), top};
  preferences.waterfall_levels = {std::round(floor + 3), std::round(std::max(peak, floor + 50))};
}

void Instrument::tune(double hertz) {
  if (options_.tuner) {
    options_.tuner(hertz);
  } else {
    feed.tune(hertz);
  }
  for (Range* part : {&span, &zoom_span}) {
    const double half = (part->high - part->low) / 2;
    *part = {0.5 - half, 0.5 + half};
  }
  if (frozen_) toggle_pause();
  if (!tunable() && paused()) show_again();
}

void Instrument::tune(const std::string& typed) {
  const std::optional<double> hertz = io::parse_hertz(typed);
  if (hertz && std::abs(*hertz) <= 1e13) return tune(*hertz);
  notices.tell(fmt::format("\"{}\" is not a frequency such as 433.92M", typed), true);
}

void Instrument::change_gain(double decibels) {
  if (!status_.radio) return notices.tell("Only a radio has a gain");
  const io::Receiver::Facts& radio = *status_.radio;
  feed.set_gain(radio.gain_db.value_or(std::midpoint(radio.least_gain_db, radio.most_gain_db)) +
                decibels);
}

void Instrument::toggle_pause() {
  if (feed.info().samples) {
    replaying_ = false;
    feed.pause(!paused());
    status_ = feed.status();
    return;
  }
  frozen_ = !frozen_;
  held_row_ = frozen_ ? std::optional(top_row()) : std::nullopt;
}

void Instrument::skip(double seconds) {
  seek(status_.position / traces_->rate + seconds);
}

void Instrument::seek(double seconds) {
  replaying_ = false;
  feed.seek(std::llround(std::max(seconds * traces_->rate, 0.0)), news_.settings.span());
}

void Instrument::reset_holds() {
  session_.ask([](Monitor& monitor) {
    monitor.collect();
    monitor.in_scope(&live::Scope::reset_holds);
  });
}

void Instrument::learn_again() {
  session_.ask([](Monitor& monitor) { monitor.learn_again(); });
}

void Instrument::toggle_recording() {
  std::string stem = options_.record_name;
  if (stem.empty()) stem = std::filesystem::path(options_.plan.folder) / "grism-%T";
  replace_all(stem, "%F", fmt::format("{:e}", centre()));
  replace_all(stem, "%S", fmt::format("{:e}", traces_->rate));
  replace_all(stem, "%T", io::time_stamp());
  for (const std::string_view ending : {".sigmf-meta", ".sigmf-data", ".sigmf", ".cfile"}) {
    if (stem.ends_with(ending)) stem.erase(stem.size() - ending.size());
  }
  session_.ask([stem, &notices = notices](Monitor& monitor) {
    if (!monitor.recorded_seconds()) return monitor.record(stem);
    const std::string name = monitor.stop_recording();
    notices.tell(name.empty() ? "Nothing was recorded" : "Saved " + name);
  });
}

void Instrument::load_mask(const std::string& path) {
  try {
    if (path == "-") throw Error(Error::Kind::io, "a mask must be a file");
    trigger.mask = io::read_mask(path);
    trigger.kind = Kind::mask;
  } catch (const Error& error) {
    notices.tell(error.what(), true);
  }
}

void Instrument::save(const std::string& ending, std::string_view contents) {
  save_new(options_.plan.folder, ending, contents, notices);
}

const std::vector<float>& Instrument::marked_trace() const {
  return markers_on_max ? traces_->max : traces_->live;
}

std::optional<live::WaterfallRow> Instrument::rows_between(std::int64_t first,
                                                           std::int64_t last) const {
  std::vector<live::WaterfallRow> rows;
  for (std::int64_t number = std::min(first, last); number <= std::max(first, last); ++number) {
    if (const auto* one = row(number); one != nullptr && one->levels) rows.push_back(*one);
  }
  return rows.empty() ? std::nullopt : std::optional(peak_of(rows));
}

std::optional<Instrument::Reading> Instrument::read(const Marker& marker) const {
  const spectrum::BinAxis& bins = marker.moment ? marker.moment->columns : traces_->bins;
  if (marker.hertz < bins.low() || marker.hertz > bins.high()) return std::nullopt;
  const std::size_t bin = bins.nearest(marker.hertz);
  if (marker.moment) {
    return Reading{bins.frequency(bin), live::WaterfallRow::dbfs_of((*marker.moment->levels)[bin])};
  }
  if (marked_trace().empty()) return std::nullopt;
  const spectrum::Tone tone = tone_shape_.at(marked_trace(), bin);
  return Reading{bins.frequency(tone.bin), decibels(tone.power)};
}

void Instrument::mark(double hertz, double reach, bool add, std::optional<std::int64_t> number) {
  const auto moment = number ? rows_between(*number, *number) : std::nullopt;
  const std::vector<float> powers = moment ? moment->powers() : marked_trace();
  if (powers.empty()) return;
  const spectrum::BinAxis& bins = moment ? moment->columns : traces_->bins;
  const auto strongest = std::max_element(&powers[bins.nearest(hertz - reach)],
                                          &powers[bins.nearest(hertz + reach)] + 1);
  if (markers.empty() || (add && markers.size() < most_markers)) markers.emplace_back();
  markers.back() = {bins.frequency(strongest - powers.data()), moment, number.value_or(0)};
}

void Instrument::mark_peak(bool next, bool add) {
  // The next peak is sought at the newest marker's own time.
  const Marker last = next && !markers.empty() ? markers.back() : Marker{INFINITY};
  const std::vector<float> powers = last.moment ? last.moment->powers() : marked_trace();
  if (powers.empty()) return;
  const spectrum::BinAxis& bins = last.moment ? last.moment->columns : traces_->bins;
  const Range view = hertz_of(zoom_pane ? zoom_span : span);
  const float below = read(last) ? powers[bins.nearest(last.hertz)] : INFINITY;
  const std::vector<std::size_t> peaks =
      spectrum::find_peaks(powers, bins.nearest(view.low), bins.nearest(view.high));
  const auto peak =
      std::ranges::find_if(peaks, [&](std::size_t bin) { return powers[bin] < below; });
  if (peak == peaks.end()) return notices.tell("No further peak in view");
  if (markers.empty() || (add && markers.size() < most_markers)) markers.emplace_back();
  markers.back() = {bins.frequency(*peak), last.moment, last.row};
}

std::optional<spectrum::Channel> Instrument::channel(bool in_milliwatts) const {
  if (!band) return std::nullopt;
  const std::optional<live::WaterfallRow>& moment = band->moment;
  const spectrum::BinAxis& bins = moment ? moment->columns : traces_->bins;
  std::vector<float> powers = moment ? moment->powers() : traces_->live;
  if (powers.empty() || (in_milliwatts && !calibration())) return std::nullopt;
  if (in_milliwatts) powers = calibration()->applied(powers, bins);
  return spectrum::measure_channel(
      powers, bins, moment ? moment->noise_bandwidth_columns : traces_->noise_bandwidth_bins,
      band->hertz.low, band->hertz.high);
}

}  // namespace grism::display
