#include "io/images/raw_frames.hpp"

#include <algorithm>

#include "support/fail.hpp"

namespace grism::io {

RawFrames::RawFrames(const std::string& path, const FrameLayout& layout,
                     std::optional<std::size_t> limit)
    : name_(path == "-" ? "standard input" : path),
      layout_(layout),
      frame_bytes_(layout.frame_bytes()),
      bytes_(open_bytes(path)),
      limit_(limit.value_or(SIZE_MAX)) {
  if (!bytes_->size()) return;
  const std::uint64_t size = *bytes_->size();
  limit_ = size / frame_bytes_ >= limit_ ? limit_ : frames_in(size);
  count_ = limit_;
}

std::size_t RawFrames::frames_in(std::uint64_t length) const {
  const std::size_t whole = length / frame_bytes_, rest = length % frame_bytes_;
  // The very last row needs no padding.
  if (rest >= layout_.least_bytes()) return whole + 1;
  if (rest == 0 && whole != 0) return whole;
  fail(Error::Kind::io,
       "{} holds {} bytes, but a {}x{} {} frame takes {}: that is {} whole frames and {} bytes "
       "over; check the size, the format and the pitch{}",
       name_, length, layout_.width, layout_.height, layout_.format, frame_bytes_, whole, rest,
       whole == 0 ? "" : fmt::format(", or pass --frames {}", whole));
}

std::size_t RawFrames::read(std::size_t first, std::span<std::byte> into) {
  if (first >= limit_) return 0;
  const std::size_t wanted = std::min(into.size() / frame_bytes_, limit_ - first);
  const std::uint64_t start = std::uint64_t{first} * frame_bytes_;
  const std::size_t got = bytes_->read(start, into.first(wanted * frame_bytes_));
  if (got == wanted * frame_bytes_) return wanted;
  limit_ = frames_in(start + got);
  return limit_ - first;
}

}  // namespace grism::io
