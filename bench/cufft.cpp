// The linter reads this file even where the library is absent.
#if __has_include(<cufft.h>)

#include <cuda_runtime_api.h>
#include <cufft.h>
#include <cufftXt.h>

#include <array>

#include "library.hpp"

namespace grism::bench {
namespace {

class CudaMemory : public Memory {
 public:
  explicit CudaMemory(std::size_t bytes) {
    for (void*& buffer : buffers_) check_peer(cudaMalloc(&buffer, bytes), "cudaMalloc");
  }
  ~CudaMemory() override {
    for (void* buffer : buffers_) cudaFree(buffer);
  }
  void write(Slot slot, std::size_t offset, std::span<const std::byte> bytes) override {
    move(at(slot) + offset, bytes.data(), bytes.size());
  }
  void read(Slot slot, std::size_t offset, std::span<std::byte> bytes) override {
    move(bytes.data(), at(slot) + offset, bytes.size());
  }
  void copy(Slot from, Slot to, std::size_t bytes) override { move(at(to), at(from), bytes); }
  void finish() override { check_peer(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }
  std::byte* at(Slot slot) const { return static_cast<std::byte*>(buffers_[slot]); }

 private:
  static void move(void* to, const void* from, std::size_t bytes) {
    check_peer(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "cudaMemcpy");
  }

  std::array<void*, 3> buffers_{};
};

bool select_card(const std::string& name) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return false;
  for (int card = 0; card < count; ++card) {
    cudaDeviceProp properties{};
    check_peer(cudaGetDeviceProperties(&properties, card), "cudaGetDeviceProperties");
    if (name == properties.name) return cudaSetDevice(card) == cudaSuccess;
  }
  return false;
}

cufftType type_of(const Case& transform) {
  const bool single = transform.precision == Precision::f32;
  if (!transform.real) return single ? CUFFT_C2C : CUFFT_Z2Z;
  if (transform.inverse) return single ? CUFFT_C2R : CUFFT_Z2D;
  return single ? CUFFT_R2C : CUFFT_D2Z;
}

struct CufftPlan {
  CufftPlan() { check_peer(cufftCreate(&handle), "cufftCreate"); }
  CufftPlan(const CufftPlan&) = delete;
  ~CufftPlan() { cufftDestroy(handle); }
  cufftHandle handle = 0;
};

Transform plan_case(const CudaMemory& memory, const Case& transform) {
  const auto plan = std::make_shared<CufftPlan>();
  std::vector<int> lengths(transform.shape.begin(), transform.shape.end());
  std::size_t work_bytes = 0;
  check_peer(cufftMakePlanMany(plan->handle, lengths.size(), lengths.data(), nullptr, 1, 0, nullptr,
                               1, 0, type_of(transform), transform.batch, &work_bytes),
             "cufftMakePlanMany");
  void* input = memory.at(Memory::source_of(transform));
  void* output = memory.at(Memory::output);
  const int direction = transform.inverse ? CUFFT_INVERSE : CUFFT_FORWARD;
  return {[=] { check_peer(cufftXtExec(plan->handle, input, output, direction), "cufftXtExec"); }};
}

}  // namespace

std::optional<Library> cufft_library(const std::shared_ptr<OpenclMemory>& memory) {
  if (!select_card(memory->device.info().name)) return std::nullopt;
  const auto cuda = std::make_shared<CudaMemory>(memory->buffers[0].size());
  int version = 0;
  cufftGetVersion(&version);
  return Library{"cufft", std::to_string(version), cuda,
                 [cuda](const Case& transform) { return plan_case(*cuda, transform); }};
}

}  // namespace grism::bench

#endif
