#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "grism/error.hpp"

namespace grism {

/// How a sample is stored. Signed integers of b bits are v / 2^(b-1); unsigned ones are
/// centred first, so cu8 is (v - 127.5) / 128. I precedes Q.
struct GRISM_API SampleFormat {
  enum class Component { u8, i8, u16, i16, i24, u32, i32, f32, f64 };

  Component component = Component::f32;
  bool complex = true;
  bool big_endian = false;

  /// Takes SigMF's names (`ci16_le`) and the usual others (`cs16`, `sc16`, `fc32`), in any case.
  static std::optional<SampleFormat> parse(std::string_view name);
  /// SigMF's name for it.
  std::string name() const;
  /// Of one sample of one channel.
  std::size_t bytes() const;

  bool operator==(const SampleFormat&) const = default;
};

}  // namespace grism
