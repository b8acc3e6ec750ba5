#include "io/images/frame_stream.hpp"

#include <algorithm>

#include "opencl/memory.hpp"

namespace grism::io {

std::size_t convert_frames(const Device& device, const Conversion& conversion, RawFrames& source,
                           FrameWriter& writer, const std::function<void(std::size_t)>& progress) {
  const std::size_t from_bytes = conversion.from.frame_bytes();
  const std::size_t to_bytes = conversion.to.frame_bytes();
  // Small frames go in batches, but a pipe may be live, so its frames do not wait for each other.
  const std::size_t room = std::min<std::size_t>(16 << 20, device.info().global_memory / 8);
  const std::size_t batch =
      std::clamp<std::size_t>(room / std::max(from_bytes, to_bytes), 1, source.count().value_or(1));
  const Buffer input(device, batch * from_bytes), output(device, batch * to_bytes);
  const opencl::Pinned staging(device, std::max(input.size(), output.size()));
  const std::span<std::byte> host = staging.bytes();
  const Converter converter(device, conversion);
  std::size_t done = 0;
  while (const std::size_t frames = source.read(done, host.first(input.size()))) {
    input.write(host.first(frames * from_bytes));
    converter.enqueue(device.queue(), input, output, frames);
    output.read(host.first(frames * to_bytes));
    writer.write(host.first(frames * to_bytes));
    progress(done += frames);
  }
  writer.finish();
  return done;
}

}  // namespace grism::io
