#include "io/images/tiff_handle.hpp"

#include <algorithm>
#include <cstdio>

#include "io/images/codecs.hpp"

namespace grism::io {
namespace {

thread_local std::string complaint;

void remember(const char* /*module*/, const char* format, va_list values) {
  char text[256];
  std::vsnprintf(text, sizeof text, format, values);
  complaint = text;
}

TiffHandle& self(thandle_t handle) {
  return *static_cast<TiffHandle*>(handle);
}

}  // namespace

TiffHandle::TiffHandle(std::string_view file) : contents_(file) {
  open("rm");
}

TiffHandle::TiffHandle(std::string& file, const char* mode) : written_(&file) {
  open(mode);
}

TiffHandle::~TiffHandle() {
  TIFFClose(tiff_);
}

void TiffHandle::open(const char* mode) {
  complaint.clear();
  TIFFSetErrorHandler(remember);
  TIFFSetWarningHandler(nullptr);
  const auto read = [](thandle_t handle, void* into, tmsize_t count) -> tmsize_t {
    TiffHandle& file = self(handle);
    if (file.position_ >= file.contents_.size()) return 0;
    const std::size_t copied = file.contents_.copy(static_cast<char*>(into), count, file.position_);
    file.position_ += copied;
    return static_cast<tmsize_t>(copied);
  };
  const auto write = [](thandle_t handle, void* from, tmsize_t count) {
    TiffHandle& file = self(handle);
    std::string& bytes = *file.written_;
    bytes.resize(std::max<std::size_t>(bytes.size(), file.position_ + count));
    std::copy_n(static_cast<const char*>(from), count, &bytes[file.position_]);
    file.position_ += count;
    file.contents_ = bytes;
    return count;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffHandle& file = self(handle);
    const toff_t base = whence == SEEK_CUR ? file.position_ : file.contents_.size();
    return file.position_ = offset + (whence == SEEK_SET ? 0 : base);
  };
  const auto size = [](thandle_t handle) -> toff_t { return self(handle).contents_.size(); };
  const auto close = [](thandle_t) { return 0; };
  tiff_ = TIFFClientOpen("TIFF", mode, this, read, write, seek, close, size, nullptr, nullptr);
  check(tiff_ != nullptr);
}

void TiffHandle::check(bool succeeded) const {
  if (succeeded) return;
  refuse("{}{}", written_ != nullptr ? "" : "the TIFF is damaged or of a rare kind: ",
         complaint.empty() ? "part of it is missing" : complaint);
}

}  // namespace grism::io
