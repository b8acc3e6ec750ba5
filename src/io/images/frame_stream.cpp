#include "io/images/frame_stream.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "transfer/batches.hpp"

namespace grism::io {

std::size_t stream_frames(const Device& device, const Conversion& conversion,
                          const image::FrameStep& step, FrameSource& source, FrameWriter& writer,
                          const std::function<void(std::size_t)>& progress,
                          const std::function<bool()>& stopped) {
  const std::size_t from_bytes = conversion.from.frame_bytes();
  const std::size_t to_bytes = conversion.to.frame_bytes();
  // Small frames go in batches, but a pipe may be live, so its frames do not wait for each other.
  const std::size_t room = std::min<std::size_t>(16 << 20, device.info().global_memory / 8);
  const std::size_t batch =
      std::clamp<std::size_t>(room / std::max(from_bytes, to_bytes), 1,
                              std::min(step.most_frames, source.count().value_or(1)));
  // Overlapped batches take memory of their own, which the largest frames leave no room for.
  const bool overlaps =
      source.count() && std::max(from_bytes, to_bytes) <= device.info().global_memory / 32;
  std::size_t taken = 0, done = 0;
  const auto read = [&](std::span<std::byte> into) -> std::size_t {
    try {
      const std::size_t frames = stopped() ? 0 : source.read(taken, into);
      taken += frames;
      return frames;
    } catch (const Error&) {
      // A request to stop ends a pipe wherever it is, which may be inside a frame.
      if (stopped()) return 0;
      throw;
    }
  };
  const auto write = [&](std::span<const std::byte> results, std::size_t frames) {
    progress(done += frames);
    writer.write(results);
  };
  transfer::stream(device, {.input_bytes = from_bytes,
                            .output_bytes = to_bytes,
                            .most_items = batch,
                            .read = read,
                            .enqueue = step.enqueue,
                            .write = write,
                            .depth = overlaps ? 3U : 1U});
  if (done < source.count().value_or(0)) fail(Error::Kind::io, "stopped after {} frames", done);
  writer.finish();
  return done;
}

}  // namespace grism::io
