#include "live/monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace grism::live {

using spectrum::BinAxis;
using Kind = spectrum::Trigger::Kind;

Monitor::Monitor(const Device& device, Feed& feed, const Setup& setup, const CapturePlan& plan,
                 Captures::Report report, io::Warn warn)
    : device_(device),
      feed_(feed),
      setup_(setup),
      plan_(plan),
      warn_(std::move(warn)),
      stretch_{.rate = feed.info().rate.value_or(1)},
      engine_(std::make_unique<Engine>(device, design(), feed.batch())),
      captures_(feed, plan, [this, report = std::move(report)](const Catch& caught) {
        ++counts_.events;
        report(caught);
      }) {
  feed_.start();
}

Engine::Design Monitor::design() const {
  AnalyserSettings settings = setup_.analyser;
  settings.format = feed_.info().format;
  settings.channels = feed_.info().channels;
  if (setup_.times) {
    // The scope joins several of the device's rows into one of its own.
    settings.spectra_per_row = std::bit_floor(
        std::max<std::uint64_t>(stretch_.samples_in(setup_.times->row) / settings.hop() / 4, 1));
    settings.waterfall_rows = 1024;
  } else {
    settings.density_levels = 0;
  }
  return {settings, setup_.times || setup_.trigger.kind == Kind::learned,
          setup_.trigger.kind != Kind::none};
}

void Monitor::renew_engine() {
  using namespace std::chrono_literals;
  if (next_engine_.valid()) {
    if (next_engine_.wait_for(0s) != std::future_status::ready) return;
    try {
      std::unique_ptr<Engine> fresh = next_engine_.get();
      collect();
      const AnalyserSettings old = engine_->design.settings, now = fresh->design.settings;
      if (old.fft_size != now.fft_size || old.window != now.window) learn_again();
      engine_ = std::move(fresh);
      refused_.reset();
      arm();
    } catch (const Error& error) {
      warn_(error.what());
    }
  }
  const Engine::Design wanted = design();
  if (wanted == engine_->design || wanted == refused_) return;
  refused_ = wanted;  // Until it is built.
  next_engine_ = std::async(std::launch::async, [device = device_, wanted, batch = feed_.batch()] {
    return std::make_unique<Engine>(device, wanted, batch);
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
  learning_max_.clear();
  arm();
}

bool Monitor::learning() const {
  return setup_.trigger.kind == Kind::learned && !learned_;
}

std::uint64_t Monitor::frames_to_learn() const {
  const AnalyserSettings& settings = engine_->design.settings;
  const std::uint64_t samples = stretch_.samples_in(setup_.trigger.learn_seconds);
  return (samples - std::min<std::uint64_t>(samples, settings.fft_size)) / settings.hop() + 1;
}

/// Starts the trigger afresh at the next frame.
void Monitor::arm() {
  captures_.close(stretch_, seen_);
  finder_.reset();
  const spectrum::Trigger& trigger = setup_.trigger;
  if (trigger.kind == Kind::none || learning() || !engine_->detector) return;
  const AnalyserSettings& settings = engine_->design.settings;
  engine_->detector->set({trigger, trigger.kind == Kind::learned ? *learned_ : trigger.mask,
                          BinAxis::of(settings, stretch_.centre.value_or(0), stretch_.rate)});
  finder_.emplace(trigger, settings, stretch_, plan_.longest_seconds);
}

void Monitor::enter(const Stretch& stretch) {
  if (recording_ && stretch.rate != stretch_.rate) {
    warn_(fmt::format("the rate changed, which ends the recording {}", stop_recording()));
  }
  stretch_ = stretch;
  entered_ = true;
  next_ = seen_ = stretch.first_index;
  if (setup_.times) scope_.mark_gap(stretch, *setup_.times);
  if (recording_) {
    recording_->begin_capture(capture_at(stretch, seen_));
    if (stretch.lost != 0U) recording_->annotate({recording_->samples(), 1, {}, "after a gap"});
  }
  arm();
}

void Monitor::leave(std::uint64_t end) {
  save_up_to(end);
  captures_.close(stretch_, end);
  collect();
  entered_ = false;
  next_ = end;
  feed_.release_stretch();
}

bool Monitor::step() {
  renew_engine();
  const std::size_t size = engine_->design.settings.fft_size, hop = engine_->design.settings.hop();
  const Feed::Supply supply = feed_.wait(next_ + (engine_->most_frames() - 1) * hop + size);
  behind_ = supply.behind;
  // A stretch is not settled until it has a sample.
  if (supply.end == supply.stretch.first_index) {
    if (!feed_.exhausted()) return true;
    scope_.finish_row();
    return false;
  }
  if (!entered_) enter(supply.stretch);

  const std::uint64_t there = supply.end - next_;
  const std::uint64_t whole = there < size ? 0 : (there - size) / hop + 1;
  std::uint64_t frames = std::min<std::uint64_t>(whole, engine_->most_frames());
  if (const std::uint64_t done = learning_frames_ + uncollected_; learning()) {
    frames = std::min(frames, std::max(frames_to_learn(), done + 1) - done);
  }
  if (frames > 0) analyse(frames);
  if (supply.closed && frames == whole) leave(supply.end);
  return true;
}

void Monitor::analyse(std::size_t frames) {
  const AnalyserSettings& settings = engine_->design.settings;
  const Data samples = engine_->upload(feed_, next_, frames);
  save_up_to(next_ + (frames - 1) * settings.hop() + settings.fft_size);
  if (engine_->totals && (setup_.times || learning())) {
    // Before the device would have to merge rows to make room.
    if (setup_.times &&
        uncollected_ + frames > settings.waterfall_rows * settings.spectra_per_row) {
      collect();
    }
    engine_->totals->add(samples, frames, next_);
    uncollected_ += frames;
  }
  if (finder_ && engine_->detector) {
    captures_.add(finder_->add(engine_->detector->test(samples, frames), next_), stretch_, seen_);
  }
  counts_.spectra += frames;
  next_ += frames * settings.hop();
  feed_.release(next_);
  if (learning() && learning_frames_ + uncollected_ >= frames_to_learn()) collect();
}

void Monitor::collect() {
  if (uncollected_ == 0 || !engine_->totals) return;
  const Spectrum spectrum = engine_->totals->result();
  engine_->totals->reset();
  uncollected_ = 0;
  counts_.invalid_spectra += spectrum.invalid_spectra;
  if (setup_.times) scope_.add(spectrum, stretch_, *setup_.times);
  if (!learning()) return;

  const BinAxis bins = BinAxis::of(spectrum.settings, stretch_.centre.value_or(0), stretch_.rate);
  if (std::exchange(learning_bins_, bins) != bins) learning_frames_ = 0;
  if (learning_frames_ == 0) learning_max_.assign(bins.count, 0);
  for (std::size_t bin = 0; bin < bins.count; ++bin) {
    learning_max_[bin] = std::max(learning_max_[bin], static_cast<float>(spectrum.max[bin]));
  }
  learning_frames_ += spectrum.spectra;
  if (learning_frames_ < frames_to_learn()) return;
  learned_ = std::make_shared<const spectrum::Mask>(
      spectrum::Mask::above(learning_max_, bins, setup_.trigger.margin_db));
  arm();
}

Scope& Monitor::scope() {
  collect();
  return scope_;
}

void Monitor::finish() {
  feed_.stop();
  while (step()) {
  }
}

void Monitor::record(const std::string& stem) {
  recording_.emplace(stem, feed_.info(), stretch_.rate);
  recording_->begin_capture(capture_at(stretch_, seen_));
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
