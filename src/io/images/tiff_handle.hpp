#pragma once

#include <tiffio.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace grism::io {

/// libtiff on a file that is in memory.
class TiffHandle {
 public:
  /// To read.
  explicit TiffHandle(std::string_view file);
  /// To write, with libtiff's `mode`.
  TiffHandle(std::string& file, const char* mode);
  TiffHandle(const TiffHandle&) = delete;
  ~TiffHandle();

  operator TIFF*() const { return tiff_; }

  /// Throws what libtiff last complained of, unless `succeeded`.
  void check(bool succeeded) const;

  /// Of the current page. `T` must be the type that libtiff has for the tag.
  template <class T>
  T field(ttag_t tag, T absent = {}) const {
    T value = absent;
    return TIFFGetFieldDefaulted(tiff_, tag, &value) == 1 ? value : absent;
  }

 private:
  void open(const char* mode);

  std::string_view contents_;
  std::string* written_ = nullptr;
  std::uint64_t position_ = 0;
  TIFF* tiff_ = nullptr;
};

}  // namespace grism::io
