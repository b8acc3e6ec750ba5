#pragma once

#include <functional>

#include "spectrum/detector.hpp"
#include "spectrum/frame_transform.hpp"

namespace grism::spectrum {

/// Analyses whole frames that are on the device, and keeps what they add up to.
class Totals {
 public:
  /// Enqueues work on the powers of some frames, which lie `pitch` floats apart on the device.
  using Tap = std::function<void(cl_mem powers, std::size_t pitch, std::size_t frames)>;

  Totals(const Device& device, const AnalyserSettings& settings,
         const std::vector<Stage>& load_stages = {});

  /// `position` is the first frame's place in the stream.
  void add(Data samples, std::size_t frames, std::uint64_t position);
  /// Waits for the device. It leaves `samples` at 0, and takes the memory of an earlier result.
  Spectrum result(Spectrum spare = {});
  void reset();
  void set_arguments(std::vector<Argument> arguments) { arguments_ = std::move(arguments); }
  std::size_t bins() const { return empty_.mean.size(); }
  /// They test every frame that is added from now on.
  void set_triggers(const std::vector<Analyser::Trigger>& triggers);
  std::vector<Analyser::Hit> take_hits() { return detector_.take_hits(); }
  void set_tap(Tap tap);

 private:
  /// Device memory that grows on demand.
  struct Store {
    opencl::Memory memory;
    std::size_t bytes = 0;
  };
  struct Row {
    std::uint64_t first_sample = 0, frames = 0, invalid = 0;
  };

  /// Triggers and a tap need each frame's own powers, which an accumulating transform lacks.
  struct Framewise {
    FrameTransform transform;
    opencl::Kernel fold, add_rows;
  };

  void prepare_framewise();
  /// Null unless it stands in for the usual kernels now.
  const Framewise* framewise() const;
  Frames next_launch(std::size_t frames) const;
  void launch(const Data& samples, const Frames& frames, std::uint64_t position);
  void count_levels();
  void run(const opencl::Kernel& kernel, std::size_t items, std::size_t group) const;
  void reserve(Store& store, std::size_t bytes);
  void fill(const Store& store, float value, std::size_t first = 0, std::size_t count = 0) const;
  template <class T>
  void read(const Store& store, std::vector<T>& values) const;
  void clear_counters();
  /// Moves the device's 32-bit counts and its traces into the host's wider ones.
  void drain();
  void drain_traces(std::uint64_t spectra);
  void drain_hits();
  void halve_waterfall();
  std::string macros(const FrameTransform& transform) const;

  Device device_;
  const Spectrum empty_;
  const std::vector<Stage> load_stages_;
  const FrameTransform transform_;
  /// The traces are kept in shares, so that short spectra fill the device too.
  const std::size_t shares_, tile_, group_;
  /// See `count_levels` in totals.cl.
  const std::size_t tiles_, hit_shares_;
  const opencl::Program program_;
  const opencl::Kernel fold_, count_levels_, add_rows_, halve_rows_;
  Store powers_, levels_, traces_, hits_, invalid_, waterfall_;
  Detector detector_;
  Tap tap_;
  std::optional<Framewise> framewise_;
  std::vector<Argument> arguments_;

  Spectrum drained_;
  std::vector<std::uint64_t> drained_hits_;
  /// Room for copies of `traces_` and `hits_`.
  std::vector<float> shared_traces_;
  std::vector<cl_uint> tiled_hits_;
  std::uint64_t undrained_ = 0, per_row_ = 1;
  /// The frames that wait in `levels_` to be counted.
  std::size_t uncounted_ = 0;
  /// Without a waterfall, all frames are in one row.
  std::vector<Row> rows_;
};

}  // namespace grism::spectrum
