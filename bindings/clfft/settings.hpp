#pragma once

#include <clFFT.h>

#include <optional>
#include <string>
#include <vector>

#include "status.hpp"

namespace grism::clfft {

/// One number for each axis, in clFFT's order: axis 0 is the one that a real transform halves.
using Sizes = std::vector<std::size_t>;

struct Callback {
  std::string name, source;
  std::size_t local_bytes = 0;
  bool has_user_data = false;

  bool operator==(const Callback&) const = default;
};

struct Side {
  clfftLayout layout = CLFFT_COMPLEX_INTERLEAVED;
  Sizes strides = {};
  std::size_t distance = 0;
  std::optional<Callback> callback = {};

  bool planar() const { return layout == CLFFT_COMPLEX_PLANAR || layout == CLFFT_HERMITIAN_PLANAR; }
  bool real() const { return layout == CLFFT_REAL; }
  bool operator==(const Side&) const = default;
};

/// All that decides a plan's kernels, as the program set it: nothing here need fit together.
struct Settings {
  Sizes lengths = {};
  std::size_t batch = 1;
  clfftPrecision precision = CLFFT_SINGLE;
  clfftResultLocation location = CLFFT_INPLACE;
  clfftResultTransposed transposed = CLFFT_NOTRANSPOSE;
  double forward_scale = 1, backward_scale = 1;
  Side input = {}, output = {};

  bool real() const { return input.real() || output.real(); }
  bool in_place() const { return location == CLFFT_INPLACE; }
  bool operator==(const Settings&) const = default;
};

inline std::size_t axis_count(clfftDim dim) {
  demand(dim >= CLFFT_1D && dim <= CLFFT_3D, CLFFT_NOTIMPLEMENTED, "a plan has 1, 2 or 3 axes");
  return dim;
}

inline Sizes read_sizes(clfftDim dim, const std::size_t* values) {
  present(values);
  return {values, values + axis_count(dim)};
}

inline Sizes without_zeros(Sizes lengths) {
  for (const std::size_t n : lengths) demand(n != 0, CLFFT_INVALID_ARG_VALUE, "a length is 0");
  return lengths;
}

}  // namespace grism::clfft
