#include "stages.hpp"

namespace grism::python {
namespace {

/// The stored shape, its strides, and the stages.
using Side = std::tuple<Shape, std::vector<std::ptrdiff_t>, std::vector<StageFields>>;
/// A `cl_mem` and an offset in elements.
using Place = std::pair<std::uintptr_t, std::size_t>;

Data data_at(const Place& place) {
  return {std::bit_cast<cl_mem>(place.first), place.second};
}

Layout layout_of(const Side& side) {
  return {.strides = std::get<1>(side), .stages = stages_of(std::get<2>(side))};
}

struct DevicePlan {
  Device device;
  Plan plan;

  void run(const Bytes& input, const WritableBytes& output, const Values& values) const {
    const Buffer from(device, input.size()), to(device, output.size());
    const Arguments arguments(device, values);
    from.write(span_of(input));
    plan.enqueue(device.queue(), from, to, {.arguments = arguments.all});
    to.read(span_of(output));
  }

  /// Returns the last kernel's event, which the caller releases.
  std::uintptr_t enqueue(std::uintptr_t queue, const Place& input, const Place& output,
                         const Values& values, const std::vector<std::uintptr_t>& events) const {
    const Arguments arguments(device, values);
    cl_event done = nullptr;
    RunOptions options{.arguments = arguments.all, .done = &done};
    for (const std::uintptr_t event : events) {
      options.wait_for.push_back(std::bit_cast<cl_event>(event));
    }
    plan.enqueue(std::bit_cast<cl_command_queue>(queue), data_at(input), data_at(output), options);
    return std::bit_cast<std::uintptr_t>(done);
  }
};

void construct(DevicePlan* self, const Device& device, const std::string& family, int type,
               const Shape& shape, const Shape& axes, bool inverse, bool is_double,
               bool orthonormal, double scale, bool in_place, const Side& input,
               const Side& output) {
  Problem problem = family == "complex" ? Problem::complex(shape)
                    : family == "real"  ? Problem::real(shape)
                    : family == "dct"   ? Problem::dct(type, shape)
                                        : Problem::dst(type, shape);
  problem.axes = axes;
  problem.direction = inverse ? Direction::inverse : Direction::forward;
  problem.precision = is_double ? Precision::f64 : Precision::f32;
  problem.scaling = orthonormal ? Scaling::by_sqrt_n : Scaling::none;
  problem.scale = scale;
  problem.in_place = in_place;
  problem.input = layout_of(input);
  problem.output = layout_of(output);
  problem.input_shape = std::get<0>(input);
  problem.output_shape = std::get<0>(output);
  new (self) DevicePlan{device, Plan(device, problem)};
}

}  // namespace

void bind_plans(nb::module_& module) {
  nb::class_<DevicePlan>(module, "Plan")
      .def("__init__", construct, WithoutGil())
      .def("run", &DevicePlan::run, WithoutGil())
      .def("enqueue", &DevicePlan::enqueue, WithoutGil())
      .def("describe", [](const DevicePlan& self) { return self.plan.describe(); })
      .def_prop_ro("memory_share", [](const DevicePlan& self) {
        return static_cast<double>(self.plan.scratch_bytes()) /
               static_cast<double>(self.device.info().global_memory);
      });
}

}  // namespace grism::python
