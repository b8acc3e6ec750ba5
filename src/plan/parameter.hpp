#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace grism::plan {

using Values = std::vector<std::complex<double>>;

/// An argument of a kernel, and where a run finds its value.
struct Parameter {
  enum class Source {
    // Buffers whose start moves from run to run. The kernel takes an offset with each.
    input,
    input_imaginary,
    output,
    output_imaginary,
    scratch,
    /// What the plan's maker left with it, such as the spectrum of a convolution's kernels.
    kept,
    /// Constants. The name decides the contents, so passes share them by name.
    table,
    /// The offsets of this run's input and output, in elements.
    input_origin,
    output_origin,
    // A stage's parameters.
    scalar,
    buffer,
    local,
  };

  Source source = Source::input;
  /// Of the value, or of one element.
  std::string type, name;
  bool written = false;
  std::size_t scratch_region = 0;
  /// The least size of a stage's buffer, or the size of its local memory.
  std::size_t bytes = 0;
  /// A table has one of these. Planning stays cheap because only building a plan calls them.
  std::function<Values()> values = {};
  std::function<std::vector<std::int32_t>()> indices = {};

  bool takes_argument() const { return source == Source::scalar || source == Source::buffer; }
  bool takes_offset() const { return source <= Source::scratch; }
};

/// Keeps a stage's names apart from the generator's.
inline constexpr std::string_view stage_prefix = "user_";

}  // namespace grism::plan
