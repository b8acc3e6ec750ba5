#pragma once

#include <functional>

#include "io/images/frame_writer.hpp"
#include "io/images/raw_frames.hpp"

namespace grism::io {

/// Converts every frame and finishes the writer. `progress` is told, and this returns, how many.
/// Once `stopped`, a pipe counts as ended, and a file that has frames left is an error.
std::size_t convert_frames(const Device& device, const Conversion& conversion, RawFrames& source,
                           FrameWriter& writer, const std::function<void(std::size_t)>& progress,
                           const std::function<bool()>& stopped);

}  // namespace grism::io
