#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grism/error.hpp"

namespace grism {

/// What a device reports about itself. Sizes are in bytes.
struct DeviceInfo {
  enum class Type { gpu, accelerator, cpu };

  cl_device_id id = nullptr;
  Type type = Type::gpu;
  std::string name, vendor, platform, version, driver;
  std::size_t compute_units = 0;
  std::size_t global_memory = 0, max_allocation = 0, local_memory = 0;
  std::size_t max_group_size = 0;
  bool fp64 = false, images = false;
  std::vector<std::string> extensions;
};

/// A device with a context and an in-order queue. Copies share them; all calls are thread-safe.
class GRISM_API Device {
 public:
  /// Every device of every platform. A device's index is its place here.
  static std::vector<DeviceInfo> list();
  /// The device that `GRISM_DEVICE` names, or else the strongest, GPUs first.
  static Device best();
  /// By index, or by part of its name, vendor, platform or type in any letter case.
  /// An empty choice is `best()`.
  static Device select(std::string_view choice);
  /// The caller's queue, with its context and device.
  static Device wrap(cl_command_queue queue);
  /// The caller's context, with a new queue.
  static Device wrap(cl_context context, cl_device_id device);

  const DeviceInfo& info() const;
  cl_context context() const;
  cl_command_queue queue() const;
  /// Waits for everything in `queue()`.
  void finish() const;

  struct State;
  State& state() const { return *state_; }  ///< Internal.

 private:
  explicit Device(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

/// Device memory, for callers who have no `cl_mem` of their own. Copies share the memory.
class GRISM_API Buffer {
 public:
  Buffer(const Device& device, std::size_t bytes);
  template <class T>
  Buffer(const Device& device, const std::vector<T>& values)
      : Buffer(device, values.size() * sizeof(T)) {
    write(std::as_bytes(std::span(values)));
  }

  /// Both use the device's queue, after all that is in it, and return when the copy is done.
  void write(std::span<const std::byte> bytes, std::size_t offset = 0) const;
  void read(std::span<std::byte> bytes, std::size_t offset = 0) const;
  template <class T>
  std::vector<T> read() const {
    std::vector<T> values(size() / sizeof(T));
    read(std::as_writable_bytes(std::span(values)));
    return values;
  }

  std::size_t size() const { return bytes_; }
  operator cl_mem() const { return memory_.get(); }

 private:
  Device device_;
  std::shared_ptr<_cl_mem> memory_;
  std::size_t bytes_;
};

}  // namespace grism
