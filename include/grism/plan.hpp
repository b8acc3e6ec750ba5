#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "grism/device.hpp"
#include "grism/problem.hpp"

namespace grism {

/// Where an input or an output is.
struct Data {
  Data(cl_mem buffer, std::size_t offset = 0) : buffer(buffer), offset(offset) {}
  Data(const Buffer& buffer, std::size_t offset = 0) : buffer(buffer), offset(offset) {}
  static Data planar(cl_mem real, cl_mem imaginary, std::size_t offset = 0) {
    Data data(real, offset);
    data.imaginary = imaginary;
    return data;
  }

  cl_mem buffer = nullptr;
  cl_mem imaginary = nullptr;
  /// Of the element whose indices are all 0, in elements of that side.
  std::size_t offset = 0;
};

/// The value of a stage's parameter for one run.
struct Argument {
  Argument(std::string name, cl_mem buffer) : name(std::move(name)), value(buffer) {}
  template <std::floating_point T>
  Argument(std::string name, T number) : name(std::move(name)), value(double{number}) {}
  template <std::integral T>
  Argument(std::string name, T number)
      : name(std::move(name)), value(static_cast<std::int64_t>(number)) {}

  std::string name;
  std::variant<cl_mem, double, std::int64_t> value;
};

struct RunOptions {
  std::vector<Argument> arguments = {};
  /// At least `scratch_bytes()`. With it, a run takes no other device memory.
  cl_mem scratch = nullptr;
  std::vector<cl_event> wait_for = {};
  /// Receive the events of the first and the last kernel, which the caller releases. On a
  /// profiling queue, the start of one and the end of the other time the whole run.
  cl_event* started = nullptr;
  cl_event* done = nullptr;
};

/// A problem compiled for a device. Immutable: copies, threads and queues may share it.
class GRISM_API Plan {
 public:
  Plan(const Device& device, const Problem& problem);

  /// Checks every buffer's size, enqueues, and returns without waiting or flushing.
  /// `queue` is any queue of the plan's context and device.
  void enqueue(cl_command_queue queue, const Data& input, const Data& output,
               const RunOptions& options = {}) const;

  /// The least size of each buffer, at the least offset (0 unless a stride is negative).
  std::size_t input_bytes() const;
  std::size_t output_bytes() const;
  std::size_t scratch_bytes() const;
  /// The passes, for people to read.
  std::string describe() const;
  /// The generated OpenCL C of every pass.
  std::string source() const;

  struct State;
  explicit Plan(std::shared_ptr<const State> state) : state_(std::move(state)) {}  ///< Internal.

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace grism
