#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "cuda/runtime.hpp"
#include "fft/planning.hpp"
#include "opencl/kernel.hpp"
#include "opencl/status.hpp"
#include "runtime/runtime.hpp"
#include "support/text.hpp"

namespace grism {
namespace {

constexpr std::string_view probe_source =
#include "fft/probe.cl.inc"
    ;

constexpr cl_device_info nvidia_major = 0x4000, nvidia_minor = 0x4001;

cl_uint ask(const DeviceInfo& info, cl_device_info key) {
  return opencl::query<cl_uint>("query a device", clGetDeviceInfo, info.id, key);
}

/// NVIDIA's driver reports 48 KiB, but builds kernels with as much as CUDA documents.
std::size_t nvidia_local_bytes(const DeviceInfo& info) {
  const cl_uint major = ask(info, nvidia_major), minor = ask(info, nvidia_minor);
  const std::size_t kibibytes = major < 7                   ? 48
                                : major == 7                ? (minor < 5 ? 96 : 64)
                                : major == 8 && minor == 0  ? 163
                                : major == 9 || major == 10 ? 227
                                                            : 99;
  // The compiler takes a few bytes for itself.
  return (kibibytes - 1) << 10;
}

/// Whether the largest groups pass a known answer through this much local memory.
bool proves(const Device& shared, std::size_t bytes) try {
  // The caller's queue may be waiting for something.
  const Device device = Device::wrap(shared.context(), shared.info().id);
  const std::size_t items = device.info().max_group_size, words = bytes / 4, groups = 4;
  const opencl::Kernel kernel(device,
                              opencl::build(device, std::string(probe_source),
                                            fmt::format("-DITEMS={} -DWORDS={}", items, words)),
                              "probe");
  const Buffer sums(device, std::vector<cl_uint>(groups * items));
  kernel.with(sums).enqueue(device.queue(), opencl::Range::linear(groups * items, items));
  std::vector<cl_uint> expected(groups * items);
  for (std::size_t group = 0; group < groups; ++group) {
    for (std::size_t first = 0; first < words; first += items) {
      for (std::size_t item = 0; item < std::min(items, words - first); ++item) {
        expected[group * items + item] +=
            static_cast<cl_uint>((words - 1 - first - item) * 7 + group);
      }
    }
  }
  return sums.read<cl_uint>() == expected;
} catch (const Error&) {
  return false;
}

/// Chains have been proved on Hopper, whose cache holds about three times their bytes.
void use_nvidia_cache(Limits& limits, std::size_t major) {
  limits.ptx = true;
  if (major != 9) return;
  limits.chain_bytes = 17 << 20;
  limits.prefetch_bytes = 7 << 20;
}

Limits measure(const Device& device) {
  const DeviceInfo& info = device.info();
  Limits limits = {.local_bytes = info.local_memory,
                   .group_size = info.max_group_size,
                   .fp64 = info.fp64,
                   .scratch_bytes = std::min(Limits{}.scratch_bytes, info.max_allocation / 2),
                   .compute_units = info.compute_units,
                   .unit_local_bytes = std::max<std::size_t>(info.local_memory, 64 << 10)};
  const std::string vendor = lower_case(info.vendor);
  if (info.type == DeviceInfo::Type::cpu) {
    limits.emulates_barriers = true;
    limits.lanes = std::clamp<std::size_t>(ask(info, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 4, 16);
    // Tiles should stay in a core's own cache, and slices in the shared one.
    limits.local_bytes = std::min<std::size_t>(limits.local_bytes, 1 << 20);
    limits.scratch_bytes = std::min<std::size_t>(limits.scratch_bytes, 1 << 23);
  } else if (info.cuda) {
    // CUDA reports all that a block may ask for. This leaves the same as through OpenCL.
    limits.proven = true;
    limits.local_bytes = info.local_memory - 1024;
    limits.unit_local_bytes = std::max(limits.unit_local_bytes, limits.local_bytes + 2048);
    const auto& runtime = static_cast<const cuda::Runtime&>(*device.state().runtime);
    use_nvidia_cache(limits, cuda::architecture(runtime.ordinal) / 10);
  } else if (info.platform == "NVIDIA CUDA" &&
             std::ranges::count(info.extensions, "cl_nv_device_attribute_query") > 0) {
    // PoCL's driver for these GPUs has that extension too, but aborts if the probe does not fit.
    const std::size_t bytes = nvidia_local_bytes(info);
    limits.proven = proves(device, bytes);
    if (limits.proven) limits.local_bytes = bytes;
    limits.unit_local_bytes = std::max(limits.unit_local_bytes, bytes + 2048);
    use_nvidia_cache(limits, ask(info, nvidia_major));
  } else if (contains(vendor, "advanced micro") || contains(vendor, "amd")) {
    const std::string name = lower_case(info.name);
    const bool rdna = contains(name, "gfx1") || contains(name, "navi");
    limits.model = rdna ? plan::Model::amd_wave32() : plan::Model::amd_wave64();
    // RDNA's drivers count pairs of compute units, which share their local memory.
    if (rdna) limits.unit_local_bytes *= 2;
  } else if (contains(vendor, "intel")) {
    limits.model = plan::Model::intel();
  }
  limits.compute_units =
      std::max<std::size_t>(limits.compute_units / limits.model.reported_units, 1);
  return limits;
}

}  // namespace

Device with_limits(const Device& device, const Limits& limits) {
  Device other = Device::wrap(device.queue());
  other.state().pretended = std::make_shared<const Limits>(limits);
  other.state().info.type = limits.lanes > 1 ? DeviceInfo::Type::cpu : DeviceInfo::Type::gpu;
  other.state().info.max_group_size = limits.group_size;
  other.state().info.compute_units = limits.compute_units;
  return other;
}

Limits limits_of(const Device& device) {
  if (device.state().pretended) return *device.state().pretended;
  if (device.info().cuda) return measure(device);
  static std::mutex mutex;
  static std::map<cl_device_id, Limits> known;
  const std::scoped_lock lock(mutex);
  const auto found = known.find(device.info().id);
  return found != known.end() ? found->second : known[device.info().id] = measure(device);
}

}  // namespace grism
