#pragma once

#include <atomic>
#include <exception>

#include "spectrum/clip_counter.hpp"
#include "spectrum/down_converter.hpp"
#include "spectrum/totals.hpp"
#include "spectrum/uploader.hpp"

namespace grism::spectrum {

/// All that is behind an `Analyser`, whose header says what the calls do, and a tap. It cuts the
/// stream, or its band, into frames. Those within a piece are read where they lie; those across
/// two pieces are put together in a small buffer.
class Pipeline {
 public:
  /// The settings must have passed `check_settings`.
  Pipeline(const Device& device, const AnalyserSettings& settings,
           const std::vector<Stage>& load_stages = {});

  void push(std::span<const std::byte> bytes);
  /// See `Uploader::expect`.
  void expect(std::span<const std::byte> bytes);
  std::span<std::byte> acquire();
  void commit(std::size_t bytes);
  void push(cl_mem buffer, std::size_t first_sample, std::size_t samples);
  void gap(std::uint64_t lost = 0);
  void flush();
  /// See `Totals::result`.
  Spectrum result(Spectrum spare = {});
  void reset();
  void set_arguments(std::vector<Argument> arguments);
  void set_triggers(const std::vector<Analyser::Trigger>& triggers);
  std::vector<Analyser::Hit> take_hits();
  /// For the frames that later pushes complete. It may be called on another thread, until `flush`.
  void set_tap(Totals::Tap tap);

 private:
  void copy(const Data& from, const Data& to, std::size_t count) const;
  /// Returns the samples that are done with.
  std::size_t analyse(const Data& from, std::size_t count, std::size_t most_frames = SIZE_MAX);
  void take(Data piece, std::size_t count);
  void frame(Data piece, std::size_t count);
  template <class Work>
  auto guard(Work work);

  std::exception_ptr failure_;
  std::atomic<bool> half_taken_ = false;
  Device device_;
  /// The first two count the samples that frames are cut from.
  const std::size_t size_, hop_, decimation_;
  /// The bytes of a sample that is pushed, and of one in a frame.
  const std::size_t stride_, framed_stride_;
  std::optional<DownConverter> zoom_;
  Totals totals_;
  ClipCounter clipping_;
  /// Holds the `held_` samples from `next_frame_` on.
  opencl::Memory seam_, spare_seam_;
  std::size_t held_ = 0;
  std::uint64_t next_frame_ = 0, position_ = 0, samples_ = 0;
  /// It comes last, since its thread uses the rest until it is destroyed.
  Uploader uploader_;
};

}  // namespace grism::spectrum
