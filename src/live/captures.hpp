#pragma once

#include <list>

#include "io/recordings/sigmf_writer.hpp"
#include "live/event.hpp"
#include "live/narrower.hpp"
#include "transfer/threads.hpp"

namespace grism::live {

struct CapturePlan {
  /// With no folder, events are only reported.
  std::string folder;
  double pre_seconds = 0.01, post_seconds = 0.01, longest_seconds = 10;
  /// Only the event's own band is kept.
  bool narrow = false;
};

/// An event in the input's own terms.
struct Catch {
  std::uint64_t position = 0, samples = 0;
  double seconds = 0, duration = 0;
  std::optional<io::Time> time;
  double hertz = 0, bandwidth = 0, dbfs = 0;
  io::Band band;  ///< For a box around it.
  std::optional<double> snr_db;
  std::string file;  ///< Empty if it was not saved.
  std::string lost;  ///< Why not, if it should have been.
  bool cut = false;  ///< The input ended or broke before all that was to follow it.

  io::Annotation annotation() const;
};

/// Saves the samples around events, as they come. No capture spans a break.
class Captures {
 public:
  using Report = std::function<void(const Catch&)>;

  /// `channel` is the one that is analysed.
  Captures(const Device& device, const Feed& feed, CapturePlan plan, std::size_t channel,
           Report report, io::Warn warn);

  /// Takes the news of events, with the samples up to `end`. No capture begins more than the
  /// feed's look-back before `released`. Files are written on another thread, so the feed must
  /// keep those samples until the next call, or until it is no longer `writing`.
  void add(std::vector<Event> events, const Stretch& stretch, std::uint64_t released,
           std::uint64_t end);
  bool writing() const { return writing_.busy(); }
  /// Finishes every capture with the samples up to `end`.
  void close(const Stretch& stretch, std::uint64_t end);
  /// Reports those whose files are ready, or waits for them all.
  void report(bool all = false);
  /// Those that are yet to be reported, as far as they have come.
  std::vector<Catch> unreported(const Stretch& stretch);

 private:
  struct Open {
    Event event;
    /// The samples to be saved start at `first`. Those of the event itself stop at `limit`.
    std::uint64_t first = 0, written = 0, limit = UINT64_MAX;
    std::optional<io::SigmfWriter> writer = {};
    bool saved = false;
    Catch caught = {};
    std::shared_future<std::string> narrowed = {};
  };

  void follow(std::span<const Event> events, const Stretch& stretch, std::uint64_t released,
              std::uint64_t end);
  std::uint64_t stop_of(const Open& open, const Stretch& stretch) const;
  void describe(Catch& caught, const Event& event, const Stretch& stretch) const;
  void write(Open& open, const Stretch& stretch, std::uint64_t end) const;
  void save(Open& open, const Stretch& stretch);

  const Feed& feed_;
  const CapturePlan plan_;
  const Report report_;
  const io::Warn warn_;
  std::list<Open> open_, finished_;
  std::optional<Narrower> narrower_;
  /// While it is busy, the rest is its own.
  transfer::Background writing_;
};

/// Where the samples from `index` on belong.
io::SigmfWriter::Capture capture_at(const Feed& feed, const Stretch& stretch, std::uint64_t index);

}  // namespace grism::live
