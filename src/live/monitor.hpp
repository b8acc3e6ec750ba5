#pragma once

#include <future>
#include <set>

#include "live/captures.hpp"
#include "live/events.hpp"
#include "live/row_reader.hpp"
#include "live/scope.hpp"
#include "spectrum/warnings.hpp"
#include "transfer/threads.hpp"

namespace grism::spectrum {
class Pipeline;
}

namespace grism::live {

/// All that may change while samples flow.
struct Setup {
  /// What the source says of its samples is filled in, and so is the waterfall.
  AnalyserSettings analyser;
  spectrum::Trigger trigger;
  /// Left out, nothing is gathered for a screen.
  std::optional<Scope::Times> times;

  bool operator==(const Setup&) const = default;
};

/// Takes every frame of a feed through the trigger and into the scope, on the caller's thread.
class Monitor {
 public:
  struct Counts {
    std::uint64_t samples = 0, spectra = 0, events = 0;
    /// It may be a second behind, until `collect` or `finish`.
    spectrum::Quality quality;
    /// Of the bins: how many the trigger covers, and how many it has set aside.
    std::size_t bins_tested = 0, bins_aside = 0;
  };

  /// Compiles the kernels, and then starts the feed.
  Monitor(const Device& device, Feed& feed, const Setup& setup, const CapturePlan& plan,
          Captures::Report report, io::Warn warn);
  ~Monitor();

  /// Deals with one batch, or waits a moment for one. False once the input is exhausted.
  bool step();
  /// Ends the input, deals with what is left of it, and gives the warnings for the whole run.
  void finish();

  /// Settings that need other kernels take effect when those are ready; no sample is skipped.
  void change(const Setup& setup);
  const AnalyserSettings& settings() const { return settings_; }
  bool changing() const { return next_engine_.valid(); }
  void learn_again();

  /// Records every sample from here on as SigMF, until `stop_recording`.
  void record(const std::string& stem);
  /// Returns the recording's name, or nothing if there is none.
  std::string stop_recording();
  std::optional<double> recorded_seconds() const;

  /// Brings the counts up to date, and hands the scope all that has been analysed.
  void collect();
  /// Has the scope's thread run `task`, after all that was collected.
  void in_scope(std::function<void(Scope&)> task);
  /// Throws what such a task threw.
  void wait_for_scope() { scope_work_.wait(); }
  const Counts& counts() const { return counts_; }
  /// The events that are yet to be reported.
  std::vector<Catch> open_events() { return captures_.unreported(stretch_); }
  /// Null until it is learned.
  const std::shared_ptr<const spectrum::Mask>& learned_mask() const { return learned_; }
  bool behind() const { return behind_; }
  /// Whether values clipped in the last seconds of input.
  bool overloaded() const { return next_ < overloaded_until_; }

 private:
  using Clock = std::chrono::steady_clock;
  /// The kernels for one set of settings, in a queue of their own so that they can be made while
  /// others work.
  struct Engine {
    Engine(const Device& shared, const AnalyserSettings& settings, std::size_t batch);

    Device device;
    std::unique_ptr<spectrum::Sifter> sifter;
    /// Its stream's positions are the feed's indices.
    std::unique_ptr<spectrum::Pipeline> analyser;
  };

  AnalyserSettings wanted_settings() const;
  void renew_analyser();
  bool show_sweeps();
  void enter(const Stretch& stretch);
  void leave(std::uint64_t end);
  bool learning() const;
  std::uint64_t frames_to_learn() const;
  std::uint64_t frames_to_pause() const;
  void arm();
  void connect();
  /// The `last` call ends every event, with the samples up to `end`.
  void pass_on_events(std::uint64_t end, bool last);
  void announce_blind_spots(const std::vector<Analyser::Trigger>& tests);
  void push_up_to(std::uint64_t end);
  void analyse(std::size_t frames);
  void review_trigger();
  /// They become the learned mask once there are enough.
  void gather_peaks(const Spectrum& spectrum);
  void check_quality();
  void warn_once(const std::string& text);
  void save_up_to(std::uint64_t end);

  const Device device_;
  Feed& feed_;
  Setup setup_;
  const CapturePlan plan_;
  const io::Warn warn_;
  Stretch stretch_;
  bool entered_ = false, behind_ = false;
  /// Indices of the next frame, and of the ends of the samples that the analyser has been given,
  /// that its results have been taken for, and that have been counted and recorded.
  std::uint64_t next_ = 0, pushed_ = 0, collected_ = 0, seen_ = 0;
  std::uint64_t released_ = 0;
  std::uint64_t uncollected_frames_ = 0, skipped_samples_ = 0, overloaded_until_ = 0;
  Counts counts_;

  AnalyserSettings settings_, next_settings_;
  Engine engine_;
  std::future<Engine> next_engine_;

  Scope scope_;
  /// The last result. Its memory is used again, since fresh memory takes longer than filling it.
  Spectrum spectrum_;
  /// Works on those two while the next samples are analysed.
  transfer::Background scope_work_;
  /// While it is armed, there are either the first two or the third.
  std::optional<EventFinder> finder_;
  std::optional<EventGauge> gauge_;
  std::optional<EmissionEvents> emissions_;
  /// The trigger that they were made for.
  spectrum::Trigger armed_;
  Captures captures_;
  /// Each bin's strongest power since learning began, or since the trigger was last reviewed.
  std::vector<float> peaks_;
  spectrum::BinAxis learning_bins_;
  std::uint64_t learning_frames_ = 0;
  std::shared_ptr<const spectrum::Mask> learned_;
  std::optional<io::SigmfWriter> recording_;

  spectrum::Quality unchecked_;
  Clock::time_point checked_at_ = Clock::now();
  std::set<spectrum::Warning::Kind> warned_kinds_;
  std::set<std::string> warned_texts_;
};

}  // namespace grism::live
