#pragma once

#include <cstddef>
#include <string_view>

#include "grism/device.hpp"

namespace grism::cuda {

using Status = int;
using Stream = CUstream_st*;
using Context = struct ContextObject*;
using Module = struct ModuleObject*;
using Function = struct FunctionObject*;
using Pool = struct PoolObject*;

// The numbers that cuda.h gives to what Grism asks about.
enum class DeviceAttribute {
  most_threads = 1,
  multiprocessors = 16,
  major = 75,
  minor = 76,
  most_shared_bytes = 97
};
enum class PointerAttribute { memory_type = 2, ordinal = 9, range_start = 11, range_size = 12 };
enum class FunctionAttribute { most_threads = 0, most_dynamic_shared_bytes = 8 };
enum class PoolAttribute { release_threshold = 4 };

/// `CUmemPoolProps`, for plain memory on one device.
struct PoolProperties {
  int pinned = 1, handle_types = 0, on_device = 1, ordinal = 0;
  void* unused[9] = {};
};

/// `CUlaunchAttribute`, set for a programmatic dependent launch.
struct EarlyStart {
  int key = 6;
  alignas(8) int value[16] = {1};
};

/// `CUlaunchConfig`.
struct LaunchShape {
  unsigned groups[3], items[3], shared_bytes;
  Stream stream;
  const EarlyStart* attributes;
  unsigned attribute_count;
};

// Each entry is a member, the driver's name for it, and its parameters. A `CUdeviceptr` is passed
// as a pointer is.
#define GRISM_CUDA_FUNCTIONS(EACH)                                                             \
  EACH(init, cuInit, unsigned)                                                                 \
  EACH(version, cuDriverGetVersion, int*)                                                      \
  EACH(error_name, cuGetErrorName, Status, const char**)                                       \
  EACH(error_text, cuGetErrorString, Status, const char**)                                     \
  EACH(device_count, cuDeviceGetCount, int*)                                                   \
  EACH(device_name, cuDeviceGetName, char*, int, int)                                          \
  EACH(device_memory, cuDeviceTotalMem_v2, std::size_t*, int)                                  \
  EACH(device_attribute, cuDeviceGetAttribute, int*, DeviceAttribute, int)                     \
  EACH(retain_primary, cuDevicePrimaryCtxRetain, Context*, int)                                \
  EACH(current_context, cuCtxGetCurrent, Context*)                                             \
  EACH(push_context, cuCtxPushCurrent_v2, Context)                                             \
  EACH(pop_context, cuCtxPopCurrent_v2, Context*)                                              \
  EACH(context_device, cuCtxGetDevice, int*)                                                   \
  EACH(finish_context, cuCtxSynchronize, void)                                                 \
  EACH(create_stream, cuStreamCreate, Stream*, unsigned)                                       \
  EACH(destroy_stream, cuStreamDestroy_v2, Stream)                                             \
  EACH(stream_context, cuStreamGetCtx, Stream, Context*)                                       \
  EACH(finish_stream, cuStreamSynchronize, Stream)                                             \
  EACH(is_capturing, cuStreamIsCapturing, Stream, int*)                                        \
  EACH(fill, cuMemsetD8Async, void*, unsigned char, std::size_t, Stream)                       \
  EACH(allocate, cuMemAlloc_v2, void**, std::size_t)                                           \
  EACH(free, cuMemFree_v2, void*)                                                              \
  EACH(upload, cuMemcpyHtoDAsync_v2, void*, const void*, std::size_t, Stream)                  \
  EACH(download, cuMemcpyDtoHAsync_v2, void*, const void*, std::size_t, Stream)                \
  EACH(pointer_attributes, cuPointerGetAttributes, unsigned, PointerAttribute*, void**, void*) \
  EACH(create_pool, cuMemPoolCreate, Pool*, const PoolProperties*)                             \
  EACH(set_pool, cuMemPoolSetAttribute, Pool, PoolAttribute, void*)                            \
  EACH(destroy_pool, cuMemPoolDestroy, Pool)                                                   \
  EACH(allocate_in_stream, cuMemAllocFromPoolAsync, void**, std::size_t, Pool, Stream)         \
  EACH(free_in_stream, cuMemFreeAsync, void*, Stream)                                          \
  EACH(load_module, cuModuleLoadData, Module*, const void*)                                    \
  EACH(unload_module, cuModuleUnload, Module)                                                  \
  EACH(find_function, cuModuleGetFunction, Function*, Module, const char*)                     \
  EACH(function_attribute, cuFuncGetAttribute, int*, FunctionAttribute, Function)              \
  EACH(set_function, cuFuncSetAttribute, Function, FunctionAttribute, int)                     \
  EACH(launch, cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned,     \
       unsigned, unsigned, Stream, void**, void**)

/// CUDA's driver, loaded when it is first needed, so that Grism builds and starts without it.
struct Driver {
  /// Throws, saying what is missing.
  static const Driver& get();

#define GRISM_MEMBER(member, symbol, ...) Status (*member)(__VA_ARGS__) = nullptr;
  GRISM_CUDA_FUNCTIONS(GRISM_MEMBER)
#undef GRISM_MEMBER
  /// Null before CUDA 11.8, whose cards have no use for it.
  Status (*launch_with_attributes)(const LaunchShape*, Function, void**, void**) = nullptr;
};

/// Throws "cannot ATTEMPT through CUDA: NAME; the driver's explanation".
void check(Status status, std::string_view attempt);

/// Makes a context current for a while, if it is not already.
class InContext {
 public:
  /// A failure shows in the calls that follow, so destructors may use this too.
  explicit InContext(Context context) noexcept;
  InContext(const InContext&) = delete;
  ~InContext();

 private:
  bool pushed_ = false;
};

}  // namespace grism::cuda
