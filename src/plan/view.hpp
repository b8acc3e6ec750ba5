#pragma once

#include <optional>

#include "grism/problem.hpp"
#include "plan/parameter.hpp"
#include "plan/reducer.hpp"

namespace grism::plan {

struct Layer;
struct View;

/// How a pass uses the caches for its loads or stores.
enum class Caching {
  usual,
  streamed,  ///< The data is used once, and should leave the cache first.
  coherent,  ///< Other groups of this launch wrote it, so a unit's own cache may be stale.
  widened,   ///< Other groups will soon want the neighbouring bytes, so memory gives those too.
};

/// An array in a buffer.
struct Storage {
  Parameter::Source source = Parameter::Source::input;
  std::vector<std::ptrdiff_t> strides;
  bool real = false, planar = false, half = false;
  /// Scratch holds one slice of the batch, so it counts this axis from the slice's first member.
  std::optional<std::size_t> sliced_axis = {};
  std::size_t scratch_region = 0;

  /// The buffers, and an element's place in them as an expression of the coordinates.
  std::vector<Parameter> buffers() const;
  std::string offset() const;
  Layer layer(Caching caching = Caching::usual) const;
  View view() const;
  bool operator==(const Storage&) const = default;
};

/// One step between a pass and memory: the body of an OpenCL function of the coordinates
/// `x0, x1, …`, which it may change. `NEXT` calls the layer nearer to memory. A loading layer
/// returns a `real2_t`; a storing one is given `value`. Real data has an imaginary part of 0.
struct Layer {
  /// Names it in `describe()`; empty for plain memory.
  std::string name;
  /// A layer has the one that its place needs, or both.
  std::string load = {}, store = {};
  std::vector<Parameter> parameters = {};
  /// A stage's function: its prototype, and the texts that go last in the source, once each.
  std::string declaration = {};
  std::vector<std::string> definitions = {};
  /// What it reads and writes, if it is plain memory.
  std::optional<Storage> memory = {};
  Caching caching = Caching::usual;

  bool is_stage() const { return !definitions.empty(); }
  bool operator==(const Layer&) const = default;
};

/// An array as a pass sees it.
struct View {
  /// From memory outwards.
  std::vector<Layer> layers;
  /// Of the memory beneath, by coordinate. They tell the planner which way is contiguous.
  std::vector<std::ptrdiff_t> strides;
  std::optional<std::size_t> scratch_region = {};
  /// With it, the layers also see `step`, `series` and, in registers, `state`.
  std::optional<Reducer> reducer = {};
  /// For the middle of a round trip: its loading layers are given the bin as `value`, and return
  /// the new one. Otherwise they return a factor for it.
  bool changes_value = false;

  bool operator==(const View&) const = default;

  /// Changes nothing if a stage accesses the memory.
  void set_caching(Caching caching);
  [[nodiscard]] View with(Layer layer) const {
    View view = *this;
    view.layers.push_back(std::move(layer));
    return view;
  }
};

std::vector<std::ptrdiff_t> packed_strides(const Shape& shape);

/// Reads zeros from `length` on, and drops what is stored there.
Layer bounded(std::size_t axis, std::size_t length);
Layer scaled(double factor, Precision precision);
/// Multiplies by `table[x]`, on the way in or out.
Layer multiplied(std::string name, std::size_t axis, const Parameter& table);

/// `number` as OpenCL C.
std::string literal(double number, Precision precision);

}  // namespace grism::plan
