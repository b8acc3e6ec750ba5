#pragma once

#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grism/plan.hpp"

/// All that a plan needs of OpenCL or CUDA: to compile, allocate, launch and order.
/// Here, memory is a `cl_mem` or a device pointer, and a queue a `cl_command_queue` or a stream.
namespace grism::runtime {

/// One argument of a launch.
struct Value {
  enum class Kind {
    plain,    ///< A number, or memory.
    scratch,  ///< The run's scratch memory, which the launcher supplies.
    local,    ///< `bytes` of local memory for each group.
  };

  template <class T>
  static Value of(T value) {
    Value result = {Kind::plain, sizeof value};
    std::memcpy(result.data.data(), &value, sizeof value);
    return result;
  }

  Kind kind = Kind::plain;
  std::size_t bytes = 0;
  std::array<std::byte, 16> data = {};
};

class Kernel {
 public:
  virtual ~Kernel() = default;
  /// What the driver says that this kernel allows and takes.
  virtual std::size_t max_group_size() const = 0;
  virtual std::size_t local_bytes() const = 0;
};

struct Launch {
  const Kernel* kernel = nullptr;
  std::size_t groups = 1, items = 1;
  std::vector<Value> arguments = {};
  /// On CUDA it may be set up while the kernel before it ends. A `restrict` pointer's loads do not
  /// wait for that one, so the kernel may have none to memory that a kernel could have written.
  bool starts_early = false;
  /// The bytes of the scratch, from and to, that must be cleared if this very launch is repeated.
  std::pair<std::size_t, std::size_t> counters = {};
};

/// Enqueues the runs of one plan, and owns their scratch memory. Threads may share it.
class Launcher {
 public:
  virtual ~Launcher() = default;
  /// The launches run in order. Of `options`, this heeds the scratch and the events.
  virtual void enqueue(void* queue, std::span<const Launch> launches,
                       const RunOptions& options) = 0;
};

/// One context, and the queue that came with it.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// `source` is OpenCL C with one kernel, `entry`, whose `GRISM_TILE` takes `tile_bytes`.
  /// Compiled kernels are kept on disk. A failure is an `Error::Kind::build` that ends in the log.
  virtual std::unique_ptr<Kernel> compile(const Device& device, const std::string& source,
                                          const char* entry, std::size_t tile_bytes) const = 0;
  virtual std::unique_ptr<Launcher> launcher(const Device& device,
                                             std::size_t scratch_bytes) const = 0;

  /// With `contents`, a read-only copy of them that is ready for any queue. `purpose` completes
  /// "cannot allocate N bytes for ...".
  virtual std::shared_ptr<void> allocate(const Device& device, std::size_t bytes,
                                         std::string_view purpose,
                                         const void* contents = nullptr) const = 0;
  /// The bytes from `memory` to the end of its allocation. `role` names it in errors.
  virtual std::size_t size_of(void* memory, std::string_view role) const = 0;

  /// These use the runtime's own queue, after all that is in it, and wait.
  virtual void write(const Device& device, void* memory, std::size_t offset,
                     std::span<const std::byte> bytes) const = 0;
  virtual void read(const Device& device, void* memory, std::size_t offset,
                    std::span<std::byte> bytes) const = 0;
  virtual void finish(const Device& device) const = 0;
  /// The runtime's own queue, with whatever goes in next ordered after all that is in it.
  virtual void* ordered_queue(const Device& device) const = 0;
};

/// Whichever of the two suits the device. Throws, naming `role`, if the other is given.
void* memory_for(const Device& device, cl_mem buffer, const void* pointer, std::string_view role);

}  // namespace grism::runtime

namespace grism {

struct Limits;

/// Hidden, or it would be exported along with the class that it is nested in.
struct [[gnu::visibility("hidden")]] Device::State {
  DeviceInfo info;
  std::unique_ptr<const runtime::Runtime> runtime;
  /// Stands in for the device's own limits, so that tests can run another device's kernels.
  std::shared_ptr<const Limits> pretended = {};
  /// The pinned memory and the buffers that `src/transfer` keeps between calls.
  std::shared_ptr<void> transfers = {};
};

}  // namespace grism
