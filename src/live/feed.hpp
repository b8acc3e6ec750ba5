#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "io/sweeps/sweeper.hpp"
#include "opencl/memory.hpp"
#include "spectrum/measure.hpp"

namespace grism::live {

/// Samples that follow on from each other at one tuning. An index counts all that were ever put
/// in the feed's ring; a position counts in the input.
struct Stretch {
  std::uint64_t first_index = 0, first_position = 0;
  std::optional<double> centre;
  double rate = 1;
  /// Samples missing before it; empty if some are, but nobody knows how many.
  std::optional<std::uint64_t> lost = 0;
  /// When a radio gave its first sample.
  std::optional<std::chrono::system_clock::time_point> time = {};

  std::uint64_t position(std::uint64_t index) const { return first_position + index - first_index; }
  std::uint64_t samples_in(double seconds) const;
  spectrum::BinAxis bins(const AnalyserSettings& settings) const {
    return spectrum::BinAxis::of(settings, centre.value_or(0), rate);
  }
};

/// Reads a source on a thread of its own into a ring of pinned memory, where the samples stay
/// until they are released. A recording or a pipe waits for room; what a radio gives meanwhile is
/// dropped and counted. One thread reads the ring, and any may steer.
///
/// A feed that sweeps a radio gives looks at the sweep instead of samples.
class Feed {
 public:
  struct Options {
    /// Samples behind the reader, and ahead of it, that it may need at once.
    std::uint64_t history = 0, longest_frame = 0;
    /// More history, as far as there is room, for an event that is known only after its start.
    std::uint64_t look_back = 0;
    /// Of a recording, as a multiple of real time. 0 is as fast as possible.
    double speed = 0;
    bool loop = false;
    std::uint64_t most_samples = UINT64_MAX;
    /// The source must then be a radio. `warn` hears of what goes wrong in the sweep.
    std::optional<io::SweepRequest> sweep;
    io::Warn warn;
  };
  struct Supply {
    Stretch stretch;
    std::uint64_t end = 0;
    bool closed = false;  ///< The stretch will not grow.
    bool behind = false;  ///< Samples come faster than they are taken.
  };
  /// A sweep that has ended, or one that is under way.
  struct Look {
    std::shared_ptr<const io::SweepPlan> plan;
    io::Sweep sweep;
    bool whole = false, overloaded = false;
    /// Since the last look; and in drop-outs, since the last whole one.
    double new_seconds = 0, lost_seconds = 0;
    /// Of the whole run.
    spectrum::Quality quality;
    std::uint64_t samples = 0;
  };
  struct Sweeping {
    std::shared_ptr<const io::SweepPlan> plan;
    std::uint64_t sweeps = 0;
    /// Of the present sweep, from 0 to 1; and of the last, as in `io::Sweep`.
    double progress = 0, seconds = 0, seen_share = 0;
  };
  struct Status {
    std::uint64_t position = 0, dropped = 0, gaps = 0;
    /// Gaps of unknown size, which `dropped` leaves out.
    std::uint64_t unmeasured_gaps = 0;
    bool paused = false, loop = false, ended = false;
    std::optional<io::Receiver::Facts> radio;
    std::string trouble;
    std::optional<Sweeping> sweeping;
  };

  /// The source must have a rate.
  Feed(const Device& device, std::unique_ptr<io::Source> source, const Options& options);

  const io::StreamInfo& info() const { return info_; }
  /// As many samples as are worth sending to the device at once.
  std::size_t batch() const { return batch_; }
  /// Whether it is a recording that is read as fast as it is taken.
  bool hurries() const { return info_.samples && options_.speed == 0; }
  /// As much of the option as there was room for.
  std::uint64_t look_back() const { return options_.look_back; }
  std::uint64_t longest_frame() const { return options_.longest_frame; }
  /// A radio's gain as it is now, or else the one that the source states.
  std::optional<double> gain_db() const;
  void start();

  /// The oldest stretch, once it reaches `wanted_end` or is closed, or after a moment.
  Supply wait(std::uint64_t wanted_end);
  /// The end of the samples in the ring, of whichever stretch.
  std::uint64_t written() const;
  /// In two parts where the ring wraps.
  std::array<std::span<const std::byte>, 2> bytes(std::uint64_t first, std::uint64_t end) const;
  /// Nothing before `index` is needed any more, except the history.
  void release(std::uint64_t index);
  void release_stretch();
  /// Whether the input has ended and all of it is released. Throws what ended it, if anything did.
  bool exhausted() const;

  bool sweeps() const { return sweeper_ != nullptr; }
  /// The oldest, or nothing after a moment.
  std::optional<Look> take_look();
  /// Of the settings, a sweep takes the FFT size, the window and the overlap.
  void set_sweep(const AnalyserSettings& settings, double every);

  /// Tunes a radio, or moves its sweep; for other sources it only says where the samples belong.
  void tune(double centre);
  void set_rate(double rate);
  void set_gain(double decibels);
  /// These three are for recordings.
  void pause(bool paused);
  void loop(bool loop);
  /// While paused, it reads on for a moment, and for at least a `frame` of samples.
  void seek(std::uint64_t position, std::uint64_t frame = 0);
  /// Ends the input here.
  void stop();
  Status status() const;

 private:
  using Clock = std::chrono::steady_clock;
  struct Requests {
    std::optional<double> centre, rate, gain;
    std::optional<std::uint64_t> position;
    std::uint64_t frame = 0;
    std::optional<std::pair<AnalyserSettings, double>> sweep;
    bool operator==(const Requests&) const = default;
  };

  void acquire(const std::stop_token& stop);
  void sweep(const std::stop_token& stop);
  void obey_in_sweep(const Requests& requests);
  void offer(Look look);
  std::uint64_t room() const;
  void obey(const Requests& requests);
  void account(const io::Block& block, bool dropped);
  void begin_stretch(std::optional<std::uint64_t> lost);
  template <class Change>
  void steer(Change change);

  const std::unique_ptr<io::Source> source_;
  io::Radio* const radio_;
  const std::unique_ptr<io::Sweeper> sweeper_;
  const io::StreamInfo info_;
  const Options options_;
  const std::size_t batch_, capacity_;
  const opencl::Pinned ring_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Stretch> stretches_;
  std::deque<Look> looks_;
  std::uint64_t written_ = 0, released_ = 0, wanted_ = 0;
  /// While paused, what is still read after a seek so that there is something to see.
  std::uint64_t glimpse_ = 0;
  std::optional<double> centre_;
  double rate_;
  bool overrun_ = false, stopped_ = false;
  Requests requests_;
  std::pair<AnalyserSettings, double> asked_sweep_;
  Status status_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

/// Such as "4096 samples dropped in 2 gaps", or empty if there were none.
std::string losses_text(const Feed::Status& status);

}  // namespace grism::live
