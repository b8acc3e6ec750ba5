#include "cuda/runtime.hpp"

#include <forward_list>
#include <mutex>

#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace grism::cuda {
namespace {

struct Kernel final : runtime::Kernel {
  Kernel(Context context, std::size_t tile_bytes) : context(context), tile_bytes(tile_bytes) {}
  Kernel(const Kernel&) = delete;
  ~Kernel() override {
    // A plan may be dropped while its last run is still in a stream.
    const InContext inside(context);
    if (module != nullptr && Driver::get().finish_context() == 0)
      Driver::get().unload_module(module);
  }

  std::size_t max_group_size() const override {
    int threads = 0;
    check(Driver::get().function_attribute(&threads, FunctionAttribute::most_threads, function),
          "query a kernel");
    return threads;
  }
  std::size_t local_bytes() const override { return tile_bytes; }

  Context context;
  std::size_t tile_bytes;
  Module module = nullptr;
  Function function = nullptr;
};

/// A plan's own scratch comes from a pool in stream order, so runs in several streams get a
/// buffer each, and runs in one stream the same one.
class Launcher final : public runtime::Launcher {
 public:
  Launcher(const Runtime& runtime, std::size_t scratch_bytes)
      : context_(runtime.context),
        ordinal_(runtime.ordinal),
        scratch_bytes_(scratch_bytes),
        can_start_early_(architecture(ordinal_) >= 90 &&
                         driver_.launch_with_attributes != nullptr) {}
  Launcher(const Launcher&) = delete;
  ~Launcher() override {
    if (pool_ != nullptr) driver_.destroy_pool(pool_);
  }

  void enqueue(void* queue, std::span<const runtime::Launch> launches,
               const RunOptions& options) override {
    require(options.wait_for.empty() && options.started == nullptr && options.done == nullptr,
            "wait_for, started and done are OpenCL's events; with CUDA, use the stream's");
    auto* const stream = static_cast<Stream>(queue);
    const InContext inside(context_);
    const auto give_back = [&](void* memory) { driver_.free_in_stream(memory, stream); };
    std::unique_ptr<void, decltype(give_back)> own(nullptr, give_back);
    void* scratch = options.cuda_scratch;
    if (scratch == nullptr && scratch_bytes_ > 0) {
      check(driver_.allocate_in_stream(&scratch, scratch_bytes_, pool(), stream),
            "allocate a plan's scratch");
      own.reset(scratch);
    }
    const bool captured = is_captured(stream);
    for (const runtime::Launch& one : launches) {
      // A graph repeats its launches with the same arguments.
      if (const auto [from, to] = one.counters; to > from && captured) {
        check(driver_.fill(static_cast<char*>(scratch) + from, 0, to - from, stream),
              "clear a plan's counters");
      }
      // In a graph, an early start would be a special edge, which older code cannot handle.
      launch(one, stream, scratch, one.starts_early && can_start_early_ && !captured);
    }
  }

 private:
  bool is_captured(Stream stream) const {
    int status = 0;
    check(driver_.is_capturing(stream, &status), "query a stream");
    return status != 0;
  }

  Pool pool() {
    std::call_once(pool_made_, [&] {
      const PoolProperties properties = {.ordinal = ordinal_};
      check(driver_.create_pool(&pool_, &properties), "create a pool for a plan's scratch");
      // Otherwise the pool returns its memory whenever a stream is waited for.
      std::uint64_t kept = UINT64_MAX;
      check(driver_.set_pool(pool_, PoolAttribute::release_threshold, &kept), "set a pool up");
    });
    return pool_;
  }

  void launch(const runtime::Launch& one, Stream stream, void* scratch, bool early) const {
    using Kind = runtime::Value::Kind;
    const auto& kernel = *static_cast<const Kernel*>(one.kernel);
    std::size_t shared_bytes = kernel.tile_bytes;
    std::vector<void*> arguments;
    arguments.reserve(one.arguments.size());
    std::forward_list<std::size_t> places;
    for (const runtime::Value& value : one.arguments) {
      if (value.kind == Kind::local) {
        arguments.push_back(&places.emplace_front(round_up(shared_bytes, 16)));
        shared_bytes = places.front() + value.bytes;
      } else if (value.kind == Kind::scratch) {
        arguments.push_back(&scratch);
      } else {
        arguments.push_back(const_cast<std::byte*>(value.data.data()));
      }
    }
    const unsigned groups = one.groups, items = one.items, shared = shared_bytes;
    const EarlyStart attribute;
    const LaunchShape shape = {{groups, 1, 1}, {items, 1, 1}, shared, stream, &attribute, 1};
    check(early ? driver_.launch_with_attributes(&shape, kernel.function, arguments.data(), nullptr)
                : driver_.launch(kernel.function, groups, 1, 1, items, 1, 1, shared, stream,
                                 arguments.data(), nullptr),
          "launch a kernel");
  }

  const Driver& driver_ = Driver::get();
  const Context context_;
  const int ordinal_;
  const std::size_t scratch_bytes_;
  const bool can_start_early_;
  std::once_flag pool_made_;
  Pool pool_ = nullptr;
};

}  // namespace

int attribute(int ordinal, DeviceAttribute key) {
  int value = 0;
  check(Driver::get().device_attribute(&value, key, ordinal), "query a device");
  return value;
}

int architecture(int ordinal) {
  return 10 * attribute(ordinal, DeviceAttribute::major) +
         attribute(ordinal, DeviceAttribute::minor);
}

int driver_version() {
  int version = 0;
  check(Driver::get().version(&version), "query the driver");
  return version;
}

Runtime::Runtime(Context context, Stream stream, int ordinal)
    : context(context), stream(stream), ordinal(ordinal), compiler(driver_version() / 1000) {}

std::unique_ptr<runtime::Kernel> Runtime::compile(const Device& device, const std::string& source,
                                                  const char* entry, std::size_t tile_bytes) const {
  const std::string code = compiler.build(source, architecture(ordinal));
  const InContext inside(context);
  auto kernel = std::make_unique<Kernel>(context, tile_bytes);
  check(driver.load_module(&kernel->module, code.data()), "load a kernel");
  check(driver.find_function(&kernel->function, kernel->module, entry), "load a kernel");
  check(driver.set_function(kernel->function, FunctionAttribute::most_dynamic_shared_bytes,
                            static_cast<int>(device.info().local_memory)),
        "give a kernel its shared memory");
  return kernel;
}

std::unique_ptr<runtime::Launcher> Runtime::launcher(const Device& /*device*/,
                                                     std::size_t scratch_bytes) const {
  return std::make_unique<Launcher>(*this, scratch_bytes);
}

std::shared_ptr<void> Runtime::allocate(const Device& /*device*/, std::size_t bytes,
                                        std::string_view purpose, const void* contents) const {
  require(bytes != 0, "cannot allocate 0 bytes for {}", purpose);
  const InContext inside(context);
  void* pointer = nullptr;
  check(driver.allocate(&pointer, bytes), fmt::format("allocate {} bytes for {}", bytes, purpose));
  // Freeing waits for all that may still use the memory.
  std::shared_ptr<void> memory(pointer, [owner = context](void* freed) {
    const InContext again(owner);
    Driver::get().free(freed);
  });
  if (contents == nullptr) return memory;
  // The caller's streams may be waiting for something, so this takes one that waits for none.
  constexpr unsigned non_blocking = 1;
  Stream own = nullptr;
  check(driver.create_stream(&own, non_blocking), "create a stream");
  const std::unique_ptr<CUstream_st, decltype(driver.destroy_stream)> owner(own,
                                                                            driver.destroy_stream);
  check(driver.upload(pointer, contents, bytes, own), fmt::format("upload {}", purpose));
  check(driver.finish_stream(own), fmt::format("upload {}", purpose));
  return memory;
}

std::size_t Runtime::size_of(void* memory, std::string_view role) const {
  require(memory != nullptr, "the {} pointer is null", role);

  constexpr unsigned on_device = 2;
  std::array keys = {PointerAttribute::memory_type, PointerAttribute::ordinal,
                     PointerAttribute::range_start, PointerAttribute::range_size};
  unsigned type = 0;
  int owner = 0;
  char* start = nullptr;
  std::size_t size = 0;
  std::array<void*, 4> answers = {&type, &owner, &start, &size};
  check(driver.pointer_attributes(keys.size(), keys.data(), answers.data(), memory),
        "query a pointer");
  require(type != 0, "the {} pointer is not to memory that CUDA knows; is it the host's, or freed?",
          role);
  require(type != on_device || owner == ordinal,
          "the {} is on CUDA device {}, but the plan is for device {}", role, owner, ordinal);
  return size == 0 ? SIZE_MAX : start + size - static_cast<char*>(memory);
}

void Runtime::write(const Device& device, void* memory, std::size_t offset,
                    std::span<const std::byte> bytes) const {
  const InContext inside(context);
  check(driver.upload(static_cast<char*>(memory) + offset, bytes.data(), bytes.size(), stream),
        "write a buffer");
  finish(device);
}

void Runtime::read(const Device& device, void* memory, std::size_t offset,
                   std::span<std::byte> bytes) const {
  const InContext inside(context);
  check(driver.download(bytes.data(), static_cast<char*>(memory) + offset, bytes.size(), stream),
        "read a buffer");
  finish(device);
}

void Runtime::finish(const Device& /*device*/) const {
  const InContext inside(context);
  check(driver.finish_stream(stream), "finish the queued work");
}

}  // namespace grism::cuda
