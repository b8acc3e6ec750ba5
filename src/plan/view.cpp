#include "plan/view.hpp"

#include <fmt/format.h>

#include "plan/sum.hpp"

namespace grism::plan {
namespace {

using Source = Parameter::Source;

/// The end of the names of caching.cl's functions for this storage.
std::string manner(const Storage& storage, Caching caching) {
  const char* name = caching == Caching::streamed   ? "streamed"
                     : caching == Caching::coherent ? "coherent"
                                                    : "widened";
  return fmt::format("{}{}", name, storage.real || storage.planar ? "_real" : "");
}

std::string read(const Storage& storage, Caching caching, const std::string& buffer) {
  if (storage.half) return fmt::format("(real_t)vload_half(at, {})", buffer);
  if (caching == Caching::usual) return buffer + "[at]";
  return fmt::format("grism_load_{}({} + at)", manner(storage, caching), buffer);
}

std::string write(const Storage& storage, Caching caching, const std::string& buffer,
                  std::string_view value) {
  if (storage.half) return fmt::format("vstore_half({}, at, {});", value, buffer);
  if (caching != Caching::streamed) return fmt::format("{}[at] = {};", buffer, value);
  return fmt::format("grism_store_{}({} + at, {});", manner(storage, caching), buffer, value);
}

}  // namespace

std::vector<Parameter> Storage::buffers() const {
  const std::string name = source == Source::input    ? "input"
                           : source == Source::output ? "output"
                           : source == Source::kept
                               ? "spectrum"
                               : fmt::format("scratch{}{}", scratch_region, real ? "_real" : "");
  const char* type = half ? "half" : real || planar ? "real_t" : "real2_t";
  const bool written = source == Source::output || source == Source::scratch;
  std::vector<Parameter> buffers = {{source, type, name, written, scratch_region}};
  if (planar) {
    buffers.push_back({written ? Source::output_imaginary : Source::input_imaginary, type,
                       name + "_imaginary", written});
  }
  return buffers;
}

std::string Storage::offset() const {
  Sum sum;
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    const char* term = axis == sliced_axis ? "(offset_t)(x{} - first)" : "(offset_t)x{}";
    sum.add(fmt::format(fmt::runtime(term), axis), strides[axis]);
  }
  return sum.text();
}

Layer Storage::layer(Caching caching) const {
  Layer layer = {.parameters = buffers(), .memory = *this, .caching = caching};
  const std::string &first = layer.parameters.front().name, &last = layer.parameters.back().name;
  std::string value, store;
  if (real) {
    value = fmt::format("(real2_t)({}, 0)", read(*this, caching, first));
    store = write(*this, caching, first, "value.x");
  } else if (planar) {
    value =
        fmt::format("(real2_t)({}, {})", read(*this, caching, first), read(*this, caching, last));
    store = write(*this, caching, first, "value.x") + "\n" + write(*this, caching, last, "value.y");
  } else if (half) {
    value = fmt::format("convert_real2_t(vload_half2(at, {}))", first);
    store = fmt::format("vstore_half2(value, at, {});", first);
  } else {
    value = read(*this, caching, first);
    store = write(*this, caching, first, "value");
  }
  const std::string place = fmt::format("const offset_t at = {};\n", offset());
  layer.load = fmt::format("{}return {};", place, value);
  layer.store = place + store;
  return layer;
}

View Storage::view() const {
  View view = {{layer()}, strides};
  if (source == Source::scratch) view.scratch_region = scratch_region;
  return view;
}

void View::set_caching(Caching caching) {
  Layer& layer = layers.front();
  if (layer.memory) layer = layer.memory->layer(caching);
}

std::vector<std::ptrdiff_t> packed_strides(const Shape& shape) {
  std::vector<std::ptrdiff_t> strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * static_cast<std::ptrdiff_t>(shape[axis]);
  }
  return strides;
}

Layer bounded(std::size_t axis, std::size_t length) {
  return {fmt::format("first {}", length),
          fmt::format("if (x{} < {}) return NEXT;\nreturn (real2_t)(0);", axis, length),
          fmt::format("if (x{} < {}) NEXT;", axis, length)};
}

Layer scaled(double factor, Precision precision) {
  return {.name = "scale", .store = fmt::format("value *= {};\nNEXT;", literal(factor, precision))};
}

Layer multiplied(std::string name, std::size_t axis, const Parameter& table) {
  return {std::move(name),
          fmt::format("return grism_times(NEXT, {}[x{}]);", table.name, axis),
          fmt::format("value = grism_times(value, {}[x{}]);\nNEXT;", table.name, axis),
          {table}};
}

std::string literal(double number, Precision precision) {
  return precision == Precision::f32 ? fmt::format("{:.8e}f", static_cast<float>(number))
                                     : fmt::format("{:.16e}", number);
}

}  // namespace grism::plan
