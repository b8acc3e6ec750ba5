#pragma once

#include <future>

#include "live/captures.hpp"
#include "live/engine.hpp"
#include "live/scope.hpp"

namespace grism::live {

/// All that may change while samples flow.
struct Setup {
  /// The source's format and channels are filled in, and so is the waterfall.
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
    std::uint64_t samples = 0, spectra = 0, invalid_spectra = 0, events = 0;
  };

  /// Compiles the kernels, and then starts the feed.
  Monitor(const Device& device, Feed& feed, const Setup& setup, const CapturePlan& plan,
          Captures::Report report, io::Warn warn);

  /// Deals with one batch, or waits a moment for one. False once the input is exhausted.
  bool step();
  /// Ends the input, and deals with what is left of it.
  void finish();

  /// Settings that need other kernels take effect when those are ready; no sample is skipped.
  void change(const Setup& setup);
  const AnalyserSettings& settings() const { return engine_->design.settings; }
  bool changing() const { return next_engine_.valid(); }
  void learn_again();

  /// Records every sample from here on as SigMF, until `stop_recording`.
  void record(const std::string& stem);
  /// Returns the recording's name, or nothing if there is none.
  std::string stop_recording();
  std::optional<double> recorded_seconds() const;

  /// Brings the scope up to date.
  Scope& scope();
  const Counts& counts() const { return counts_; }
  /// Null until it is learned.
  const std::shared_ptr<const spectrum::Mask>& learned_mask() const { return learned_; }
  bool behind() const { return behind_; }

 private:
  Engine::Design design() const;
  void renew_engine();
  void enter(const Stretch& stretch);
  void leave(std::uint64_t end);
  bool learning() const;
  std::uint64_t frames_to_learn() const;
  void arm();
  void analyse(std::size_t frames);
  void collect();
  void save_up_to(std::uint64_t end);

  const Device device_;
  Feed& feed_;
  Setup setup_;
  const CapturePlan plan_;
  const io::Warn warn_;
  Stretch stretch_;
  bool entered_ = false, behind_ = false;
  /// Indices of the next frame, and of the end of the samples that have been dealt with.
  std::uint64_t next_ = 0, seen_ = 0;
  std::uint64_t uncollected_ = 0;
  Counts counts_;

  std::unique_ptr<Engine> engine_;
  std::future<std::unique_ptr<Engine>> next_engine_;
  std::optional<Engine::Design> refused_;

  Scope scope_;
  std::optional<EventFinder> finder_;
  Captures captures_;
  spectrum::BinAxis learning_bins_;
  std::vector<float> learning_max_;
  std::uint64_t learning_frames_ = 0;
  std::shared_ptr<const spectrum::Mask> learned_;
  std::optional<io::SigmfWriter> recording_;
};

}  // namespace grism::live
