#pragma once

#include "module.hpp"

#include <nanobind/stl/variant.h>

#include <bit>

#include "grism/plan.hpp"

namespace grism::python {

/// The name, the code, each parameter's name and type, the definitions, and `accesses_memory`.
using StageFields = std::tuple<std::string, std::string,
                               std::vector<std::pair<std::string, std::string>>, std::string, bool>;
/// A number, bytes to upload, or a `cl_mem`, which is wrapped to tell it from a number.
using Value = std::variant<std::int64_t, double, std::tuple<std::uintptr_t>, Bytes>;
using Values = std::vector<std::pair<std::string, Value>>;

inline std::vector<Stage> stages_of(const std::vector<StageFields>& all) {
  std::vector<Stage> stages;
  for (const auto& [name, code, parameters, definitions, accesses_memory] : all) {
    Stage stage{name, code, {}, definitions, accesses_memory};
    for (const auto& [parameter, type] : parameters) {
      stage = type.ends_with('*') ? stage.buffer(type.substr(0, type.size() - 1), parameter)
                                  : stage.scalar(type, parameter);
    }
    stages.push_back(stage);
  }
  return stages;
}

/// OpenCL keeps the uploads alive for the kernels that are enqueued with them.
struct Arguments {
  Arguments(const Device& device, const Values& values) {
    for (const auto& [name, value] : values) {
      if (const auto* bytes = std::get_if<Bytes>(&value)) {
        uploads.emplace_back(device, bytes->size()).write(span_of(*bytes));
        all.emplace_back(name, static_cast<cl_mem>(uploads.back()));
      } else if (const auto* memory = std::get_if<std::tuple<std::uintptr_t>>(&value)) {
        all.emplace_back(name, std::bit_cast<cl_mem>(std::get<0>(*memory)));
      } else if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        all.emplace_back(name, *integer);
      } else {
        all.emplace_back(name, std::get<double>(value));
      }
    }
  }

  std::vector<Buffer> uploads;
  std::vector<Argument> all;
};

}  // namespace grism::python
