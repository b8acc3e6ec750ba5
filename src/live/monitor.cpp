#include "live/monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "spectrum/components.hpp"
#include "spectrum/frames.hpp"
#include "spectrum/pipeline.hpp"
#include "spectrum/result.hpp"
#include "spectrum/warm_up.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/stop.hpp"
#include "transfer/steps.hpp"

namespace grism::live {
namespace {

using namespace std::chrono_literals;
using Kind = spectrum::Trigger::Kind;

/// A little more than any bin of integer samples can read.
constexpr float beyond_full_scale = 4;
constexpr double overload_lamp_seconds = 2;

/// Overlap multiplies the work in a batch, and a batch is how long a command may have to wait.
std::size_t frames_in(std::size_t batch, const AnalyserSettings& settings) {
  return std::max<std::size_t>(batch / std::max(settings.hop(), settings.fft_size / 4), 1);
}

std::size_t samples_of(std::size_t frames, const AnalyserSettings& settings) {
  return (frames - 1) * settings.hop() + settings.span();
}

spectrum::Totals::Tap tap_into(spectrum::Sifter& sifter) {
  return std::bind_front(&spectrum::Sifter::add, &sifter);
}

}  // namespace

Monitor::Engine::Engine(const Device& shared, const AnalyserSettings& settings, std::size_t batch)
    : device(transfer::with_own_queue(shared)) {
  spectrum::check_settings(settings);
  const std::size_t frames = frames_in(batch, settings);
  const auto sensitivity = spectrum::Sensitivity::of(settings, spectrum::Trigger().detect_db);
  // Warming up adds a frame, and then a batch or at least a row.
  sifter = std::make_unique<spectrum::Sifter>(device, settings, frames + 1);
  sifter->start(sensitivity, 1);
  analyser = std::make_unique<spectrum::Pipeline>(device, settings);
  analyser->set_triggers({{std::vector<float>(spectrum::bin_count(settings))}});
  analyser->set_tap(tap_into(*sifter));
  spectrum::warm_up(*analyser, settings,
                    samples_of(std::max(frames, sensitivity.frames_per_row), settings));
  analyser->take_hits();
  sifter->take([](const spectrum::SiftedRow&) {}, true);
  analyser->set_triggers({});
  analyser->set_tap({});
}

Monitor::Monitor(const Device& device, Feed& feed, const Setup& setup, const CapturePlan& plan,
                 Captures::Report report, io::Warn warn)
    : device_(device),
      feed_(feed),
      setup_(setup),
      plan_(plan),
      warn_(std::move(warn)),
      stretch_{.centre = feed.info().centre, .rate = feed.info().rate.value_or(1)},
      settings_(wanted_settings()),
      next_settings_(settings_),
      engine_(device, settings_, feed.batch()),
      captures_(
          device, feed, plan, settings_.channel,
          [this, report = std::move(report)](const Catch& caught) {
            ++counts_.events;
            report(caught);
          },
          warn_) {
  feed_.start();
}

Monitor::~Monitor() = default;

AnalyserSettings Monitor::wanted_settings() const {
  AnalyserSettings settings = setup_.analyser;
  settings.format = feed_.info().format;
  settings.channels = feed_.info().channels;
  settings.swap_iq = feed_.info().swap_iq;
  if (setup_.times) {
    // The scope joins several of the device's rows into one of its own.
    settings.spectra_per_row = std::bit_floor(
        std::max<std::uint64_t>(stretch_.samples_in(setup_.times->row) / settings.hop() / 4, 1));
    settings.waterfall_rows = 1024;
  } else {
    settings.density_levels = 0;
  }
  return settings;
}

void Monitor::renew_analyser() {
  if (next_engine_.valid()) {
    if (next_engine_.wait_for(0s) != std::future_status::ready) return;
    try {
      Engine fresh = next_engine_.get();
      collect();
      // A change to the display alone must not cut an open event short.
      const AnalyserSettings old = settings_, &now = next_settings_;
      const bool reshaped = old.span() != now.span() || old.window != now.window;
      const bool moved = stretch_.bins(old) != stretch_.bins(now) || old.hop() != now.hop();
      if (moved || (reshaped && emissions_)) {
        pass_on_events(seen_, true);
      } else {
        fresh.sifter.swap(engine_.sifter);
        fresh.sifter->move_to(fresh.device);
      }
      std::swap(engine_, fresh);
      settings_ = now;
      pushed_ = collected_ = next_;
      engine_.analyser->gap(next_);
      if (reshaped && setup_.trigger.kind == Kind::learned) learn_again();
      if (gauge_ || emissions_) {
        connect();
      } else {
        arm();
      }
    } catch (const Error& error) {
      warn_(error.what());
    }
  }
  // Settings that failed are not tried again until others were wanted.
  const AnalyserSettings wanted = wanted_settings();
  if (std::exchange(next_settings_, wanted) == wanted || wanted == settings_) return;
  next_engine_ = std::async(std::launch::async, [device = device_, wanted, batch = feed_.batch()] {
    return Engine(device, wanted, batch);
  });
}

void Monitor::change(const Setup& setup) {
  collect();
  const spectrum::Trigger old = std::exchange(setup_, setup).trigger;
  if (old == setup.trigger) return;
  if (old.kind != setup.trigger.kind || old.margin_db != setup.trigger.margin_db) learn_again();
  arm();
}

void Monitor::learn_again() {
  collect();
  learned_.reset();
  learning_frames_ = 0;
  arm();
}

bool Monitor::learning() const {
  return setup_.trigger.kind == Kind::learned && !learned_;
}

std::uint64_t Monitor::frames_to_learn() const {
  const std::uint64_t samples = stretch_.samples_in(setup_.trigger.learn_seconds);
  return (samples - std::min<std::uint64_t>(samples, settings_.span())) / settings_.hop() + 1;
}

/// How many frames may be analysed before the triggers might change.
std::uint64_t Monitor::frames_to_pause() const {
  if (finder_) return ceil_div<std::uint64_t>(finder_->review_at() - next_, settings_.hop());
  if (!learning()) return UINT64_MAX;
  const std::uint64_t done = learning_frames_ + uncollected_frames_;
  return std::max(frames_to_learn(), done + 1) - done;
}

/// Starts the trigger afresh at the next frame.
void Monitor::arm() {
  // The floor that was followed while a mask was learned stays good.
  const bool just_learned = gauge_ && !finder_ && !learning() && armed_ == setup_.trigger;
  if (!just_learned) pass_on_events(seen_, true);
  counts_.bins_tested = counts_.bins_aside = 0;
  const spectrum::Trigger& trigger = armed_ = setup_.trigger;
  if (trigger.kind == Kind::none) return connect();
  const RowGrid grid(trigger, settings_, stretch_, next_);
  if (!just_learned) engine_.sifter->start(grid.sensitivity, stretch_.rate);
  if (trigger.kind == Kind::emissions) {
    counts_.bins_tested = grid.bins.count;
    emissions_.emplace(grid, trigger.hold_off_seconds);
    return connect();
  }
  if (!gauge_) gauge_.emplace(grid, spectrum::rbw_of(settings_) / spectrum::bin_width(settings_));
  if (learning()) return connect();
  std::vector tests = spectrum::tests_of(
      trigger, trigger.kind == Kind::learned ? *learned_ : trigger.mask, grid.bins);
  announce_blind_spots(tests);
  peaks_.clear();
  finder_.emplace(
      trigger, std::move(tests), settings_, stretch_,
      EventFinder::Bounds{next_, stretch_.samples_in(plan_.longest_seconds), feed_.look_back()});
  connect();
}

void Monitor::connect() {
  engine_.analyser->set_triggers(finder_ ? finder_->stuck_bins().triggers()
                                         : std::vector<Analyser::Trigger>());
  engine_.analyser->set_tap(gauge_ || emissions_ ? tap_into(*engine_.sifter) : nullptr);
}

void Monitor::pass_on_events(std::uint64_t end, bool last) {
  std::vector<Event> events;
  if (emissions_) {
    engine_.sifter->take([&](const spectrum::SiftedRow& row) { emissions_->read(row); }, last);
    events = emissions_->take(end, last);
  } else if (gauge_) {
    std::function<void(const spectrum::SiftedRow&)> reader;
    if (gauge_->wants_rows()) reader = [&](const spectrum::SiftedRow& row) { gauge_->read(row); };
    engine_.sifter->take(reader, last);
    events = gauge_->take(last);
  }
  const std::uint64_t shortest = stretch_.samples_in(armed_.shortest_seconds);
  for (Event& event : events) {
    event.withdrawn |= (emissions_ && armed_.ignores(event.hertz)) ||
                       (event.over && event.end_index - event.first_index < shortest);
  }
  captures_.add(std::move(events), stretch_, released_, end);
  if (!last) return;
  captures_.close(stretch_, end);
  finder_.reset();
  gauge_.reset();
  emissions_.reset();
}

void Monitor::announce_blind_spots(const std::vector<Analyser::Trigger>& tests) {
  const Kind kind = setup_.trigger.kind;
  const spectrum::BinAxis bins = stretch_.bins(settings_);
  const auto announce = [&](const std::string& what) {
    warn_once(fmt::format("{}: from {:.10g} to {:.10g} Hz, {}", feed_.info().name, bins.low(),
                          bins.high(), what));
  };
  for (const Analyser::Trigger& test : tests) {
    const std::size_t tested = spectrum::bins_tested(test);
    counts_.bins_tested += tested;
    // A mask that is yet to be drawn surprises nobody.
    if (kind == Kind::mask && setup_.trigger.mask.points.empty()) continue;
    if (tested == 0 && !armed_.ignored.empty()) {
      announce("a trigger has no bin that is not ignored, so it cannot fire");
    } else if (tested == 0) {
      announce(kind == Kind::density ? "a region lies outside the band, so it cannot fire"
                                     : "the mask lies outside the band, so nothing can fire");
    } else if (kind == Kind::learned && tested < bins.count && armed_.ignored.empty()) {
      announce("the learned mask covers only part of the band, and the rest cannot fire");
    } else if (!spectrum::is_float(settings_.format) &&
               std::ranges::min(test.lower) > beyond_full_scale) {
      announce("the trigger lies above full scale, which is 0 dBFS, so it cannot fire");
    }
  }
}

void Monitor::enter(const Stretch& stretch) {
  if (recording_ && stretch.rate != stretch_.rate) {
    warn_(fmt::format("the rate changed, which ends the recording {}", stop_recording()));
  }
  stretch_ = stretch;
  entered_ = true;
  next_ = seen_ = stretch.first_index;
  if (setup_.times) {
    in_scope([stretch, times = *setup_.times](Scope& scope) { scope.mark_gap(stretch, times); });
  }
  if (recording_) {
    recording_->begin_capture(capture_at(feed_, stretch, seen_));
    if (stretch.lost != 0U) recording_->annotate({recording_->samples(), 1, {}, "after a gap"});
  }
  arm();
}

void Monitor::leave(std::uint64_t end) {
  save_up_to(end);
  pass_on_events(end, true);
  engine_.analyser->gap(end - pushed_);
  collect();
  entered_ = false;
  next_ = pushed_ = end;
  feed_.release_stretch();
}

bool Monitor::step() {
  if (feed_.sweeps()) return show_sweeps();
  renew_analyser();
  captures_.report();
  if (Clock::now() > checked_at_ + 1s) check_quality();
  const std::size_t most_frames = frames_in(feed_.batch(), settings_);
  const Feed::Supply supply = feed_.wait(next_ + samples_of(most_frames, settings_));
  behind_ = supply.behind;
  // A stretch is not settled until it has a sample.
  if (supply.end == supply.stretch.first_index) {
    if (!feed_.exhausted()) return true;
    in_scope(&Scope::finish_row);
    return false;
  }
  if (!entered_) enter(supply.stretch);
  // A backlog must not hold up the end of a run.
  if (supply.closed && stop_overdue()) {
    const std::uint64_t skipped = supply.end - seen_;
    leave(supply.end);
    skipped_samples_ += skipped;
    counts_.samples -= skipped;
    return true;
  }

  const std::uint64_t there = supply.end - next_, size = settings_.span();
  const std::uint64_t whole = there < size ? 0 : (there - size) / settings_.hop() + 1;
  const auto frames = std::min<std::uint64_t>({whole, most_frames, frames_to_pause()});
  if (frames > 0) analyse(frames);
  if (supply.closed && frames == whole) {
    push_up_to(supply.end);
    leave(supply.end);
  }
  return true;
}

void Monitor::push_up_to(std::uint64_t end) {
  for (const auto& part : feed_.bytes(std::exchange(pushed_, end), end))
    engine_.analyser->push(part);
  engine_.analyser->flush();
  save_up_to(end);
}

void Monitor::analyse(std::size_t frames) {
  // Before the device would have to merge rows to make room.
  if (setup_.times &&
      uncollected_frames_ + frames > settings_.waterfall_rows * settings_.spectra_per_row) {
    collect();
  }
  push_up_to(next_ + samples_of(frames, settings_));
  uncollected_frames_ += frames;
  counts_.spectra += frames;
  next_ += frames * settings_.hop();
  // The bus would otherwise rest while this batch's results are fetched and its events saved.
  const std::uint64_t batch = frames_in(feed_.batch(), settings_) * settings_.hop();
  engine_.analyser->expect(feed_.bytes(pushed_, std::min(feed_.written(), pushed_ + batch))[0]);
  if (finder_) {
    const std::vector<Event> events = finder_->add(engine_.analyser->take_hits(), next_);
    gauge_->add(events, finder_->fired());
  }
  pass_on_events(seen_, false);
  feed_.release(captures_.writing() ? released_ : next_);
  released_ = next_;
  review_trigger();
  if (learning() && learning_frames_ + uncollected_frames_ >= frames_to_learn()) collect();
}

void Monitor::review_trigger() {
  if (!finder_ || next_ < finder_->review_at()) return;
  EventFinder& finder = *finder_;
  collect();
  const bool stuck = finder.stuck();
  if (finder.review(std::exchange(peaks_, {}), next_)) {
    engine_.analyser->set_triggers(finder.stuck_bins().triggers());
    counts_.bins_aside = finder.stuck_bins().count();
  }
  if (!stuck || counts_.bins_aside == 0) return;
  warn_(fmt::format(
      "{}: at {:.6g} s an event has outlasted the longest, {:g} s, so {} bins ({}) "
      "are set aside until they rest",
      feed_.info().name, stretch_.position(next_) / stretch_.rate, plan_.longest_seconds,
      counts_.bins_aside, finder.stuck_bins().bands_text(stretch_.bins(settings_))));
}

void Monitor::collect() {
  if (std::exchange(collected_, pushed_) == pushed_) return;
  scope_work_.wait();
  spectrum_ = engine_.analyser->result(std::move(spectrum_));
  engine_.analyser->reset();
  spectrum::Quality quality;
  quality.add(spectrum_);
  counts_.quality.merge(quality);
  unchecked_.merge(quality);
  if (quality.overloaded()) {
    overloaded_until_ = pushed_ + 1 + stretch_.samples_in(overload_lamp_seconds);
  }
  if (std::exchange(uncollected_frames_, 0) == 0) return;
  gather_peaks(spectrum_);
  if (!setup_.times) return;
  in_scope([this, stretch = stretch_, times = *setup_.times](Scope& scope) {
    scope.add(spectrum_, stretch, times);
  });
}

void Monitor::in_scope(std::function<void(Scope&)> task) {
  scope_work_.append([this, task = std::move(task)] { task(scope_); });
}

void Monitor::gather_peaks(const Spectrum& spectrum) {
  const spectrum::BinAxis bins = stretch_.bins(settings_);
  if (learning() && std::exchange(learning_bins_, bins) != bins) learning_frames_ = 0;
  if (learning() && learning_frames_ == 0) peaks_.clear();
  peaks_.resize(bins.count);
  for (std::size_t bin = 0; bin < bins.count; ++bin) {
    peaks_[bin] = std::max(peaks_[bin], static_cast<float>(spectrum.max[bin]));
  }
  if (!learning()) return;
  learning_frames_ += spectrum.spectra;
  if (learning_frames_ < frames_to_learn()) return;
  learned_ = std::make_shared<const spectrum::Mask>(
      spectrum::Mask::above(peaks_, bins, setup_.trigger.margin_db));
  arm();
}

/// A run may last all night, so each kind of trouble is told when it first shows.
void Monitor::check_quality() {
  collect();
  checked_at_ = Clock::now();
  for (const auto& warning : spectrum::warnings(std::exchange(unchecked_, {}), feed_.info().name)) {
    if (warned_kinds_.insert(warning.kind).second) warn_once(warning.text);
  }
}

void Monitor::warn_once(const std::string& text) {
  if (warned_texts_.insert(text).second) warn_(text);
}

void Monitor::finish() {
  feed_.stop();
  while (step()) {
  }
  captures_.report(true);
  const std::string& name = feed_.info().name;
  for (const auto& warning : spectrum::warnings(counts_.quality, name)) warn_once(warning.text);
  if (const std::string losses = losses_text(feed_.status()); !losses.empty()) {
    const bool armed = armed_.kind != Kind::none && !learning();
    warn_(fmt::format("{}: {}{}", name, losses, armed ? "; nothing there could trigger" : ""));
  }
  if (skipped_samples_ > 0) {
    warn_(
        fmt::format("{}: the last {} samples were read, but the run was asked to end before "
                    "they were analysed",
                    name, skipped_samples_));
  }
}

void Monitor::record(const std::string& stem) {
  require(!feed_.sweeps(), "a sweep has no samples to record; grism sweep --csv logs its levels");
  recording_.emplace(stem, feed_.info(), stretch_.rate, feed_.gain_db());
  recording_->begin_capture(capture_at(feed_, stretch_, seen_));
}

void Monitor::save_up_to(std::uint64_t end) {
  if (end <= seen_) return;
  const std::uint64_t first = std::exchange(seen_, end);
  counts_.samples += end - first;
  if (!recording_) return;
  try {
    for (const auto& part : feed_.bytes(first, end)) recording_->append(part);
  } catch (const Error& error) {
    recording_->make_room_for_metadata();
    const double seconds = recorded_seconds().value_or(0);
    const std::string kept = stop_recording();
    warn_(fmt::format("{}; recording stopped after {:.3f} s{}", error.what(), seconds,
                      kept.empty() ? ", and is lost" : ", which are in " + kept));
  }
}

std::string Monitor::stop_recording() {
  std::string name;
  try {
    if (recording_ && recording_->samples() > 0) name = recording_->finish();
  } catch (const Error& error) {
    warn_(fmt::format("the recording is lost: {}", error.what()));
  }
  recording_.reset();
  return name;
}

std::optional<double> Monitor::recorded_seconds() const {
  if (!recording_) return std::nullopt;
  return static_cast<double>(recording_->samples()) / stretch_.rate;
}

}  // namespace grism::live
