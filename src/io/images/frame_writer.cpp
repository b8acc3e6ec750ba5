#include "io/images/frame_writer.hpp"

#include "image/pixel_format.hpp"
#include "io/images/image_file.hpp"
#include "io/numbers.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace grism::io {
namespace {

using image::PixelFormat;
using Sample = ImageFormat::Sample;

/// `path` with `number` for its first "%d" or "%04d", if it has one.
std::optional<std::string> numbered(std::string path, std::size_t number) {
  for (std::size_t at = path.find('%'); at != std::string::npos; at = path.find('%', at + 1)) {
    const std::size_t end = path.find_first_not_of("0123456789", at + 1);
    if (end > at + 3 || path[end] != 'd' || (end > at + 1 && path[at + 1] != '0')) continue;
    const std::size_t digits = parse_count(path.substr(at + 1, end - at - 1)).value_or(1);
    return path.replace(at, end + 1 - at, fmt::format("{:0{}}", number, digits));
  }
  return std::nullopt;
}

/// The pixel format and the image that hold all of a format's depth.
std::pair<const char*, ImageFormat> image_like(const PixelFormat& format, bool alpha) {
  const Sample sample = format.floating       ? Sample::f32
                        : format.depth(0) > 8 ? Sample::u16
                                              : Sample::u8;
  const int depth = sample == Sample::u8 ? 0 : sample == Sample::u16 ? 1 : 2;
  if (format.model == PixelFormat::Model::gray) {
    return {std::array{"gray", "gray16le", "grayf32le"}[depth], {{}, sample}};
  }
  if (alpha) return {std::array{"rgba", "rgba64le", "rgbaf32le"}[depth], {{}, sample, 4, true}};
  return {depth == 0 ? "rgb24" : "rgb48le", {{}, sample, 3}};
}

}  // namespace

FrameWriter::FrameWriter(std::string path, const FrameLayout& source, const std::string& wanted,
                         std::optional<std::size_t> frames)
    : path_(std::move(path)),
      layout_{wanted.empty() ? "rgba" : wanted, source.width, source.height} {
  const std::string ending = lower_case(std::filesystem::path(path_).extension().string());
  if (!names_an_image(path_)) {
    require(!contains(" .avi .bmp .exr .gif .mkv .mov .mp4 .pgm .ppm .webm .webp .y4m ",
                      " " + ending + " "),
            "cannot write {} files; write .png, .tif or .raw, or pipe the frames to ffmpeg",
            ending);
    return;
  }
  const PixelFormat& model = image::pixel_format(wanted.empty() ? source.format : wanted);
  const bool jpeg = ending == ".jpg" || ending == ".jpeg";
  std::tie(layout_.format, image_.format) =
      image_like(model, model.depth(3) != 0 || (wanted.empty() && !jpeg));
  image_.format.shape = {source.height, source.width};
  check_writable(path_, image_.format, ", or choose another --to");
  check_count(frames.value_or(1));
}

void FrameWriter::check_count(std::size_t frames) const {
  if (numbered(path_, 1)) return;
  require(frames == 1 || holds_stacks(path_),
          "{} holds one frame, but there are more; write .tif, or a name such as frame%04d.png, or "
          "pass --frames 1",
          path_);
  check_room(static_cast<double>(frames) * static_cast<double>(layout_.frame_bytes()),
             fmt::format("write raw or numbered frames: a stack of {} takes", frames));
}

void FrameWriter::write(std::span<const std::byte> frames) {
  if (!names_an_image(path_)) {
    if (!raw_) raw_.emplace(path_);
    raw_->write({reinterpret_cast<const char*>(frames.data()), frames.size()});
    return;
  }
  for (const std::size_t size = layout_.frame_bytes(); !frames.empty();
       frames = frames.subspan(size)) {
    check_count(++written_);
    if (const std::optional<std::string> name = numbered(path_, written_)) {
      write_file(*name, encode_image(*name, {image_.format, frames.first(size)}));
    } else {
      image_.bytes.insert(image_.bytes.end(), frames.data(), frames.data() + size);
    }
  }
}

void FrameWriter::finish() {
  if (raw_) raw_->finish();
  if (image_.bytes.empty()) return;
  if (written_ > 1) image_.format.shape.insert(image_.format.shape.begin(), written_);
  write_file(path_, encode_image(path_, image_));
}

}  // namespace grism::io
