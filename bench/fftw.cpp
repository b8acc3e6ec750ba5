#include <fftw3.h>

#include <array>
#include <cstring>
#include <thread>

#include "library.hpp"

namespace grism::bench {
namespace {

class HostMemory : public Memory {
 public:
  explicit HostMemory(std::size_t bytes) {
    for (void*& buffer : buffers_) {
      buffer = fftw_malloc(bytes);
      if (buffer == nullptr) throw std::bad_alloc();
    }
  }
  ~HostMemory() override {
    for (void* buffer : buffers_) fftw_free(buffer);
  }
  void write(Slot slot, std::size_t offset, std::span<const std::byte> bytes) override {
    std::memcpy(at<std::byte>(slot) + offset, bytes.data(), bytes.size());
  }
  void read(Slot slot, std::size_t offset, std::span<std::byte> bytes) override {
    std::memcpy(bytes.data(), at<std::byte>(slot) + offset, bytes.size());
  }
  void copy(Slot from, Slot to, std::size_t bytes) override {
    std::memcpy(buffers_[to], buffers_[from], bytes);
  }
  void finish() override {}
  template <class T>
  T* at(Slot slot) const {
    return static_cast<T*>(buffers_[slot]);
  }

 private:
  std::array<void*, 3> buffers_{};
};

/// The functions are those of FFTW's library for `Real`.
template <class Real, auto c2c, auto r2c, auto c2r, auto execute, auto destroy>
Transform plan_case(const HostMemory& memory, const Case& transform) {
  using Complex = Real[2];
  const std::vector<int> lengths(transform.shape.begin(), transform.shape.end());
  const Memory::Slot source = Memory::source_of(transform);
  const auto plan_with = [&]<class In, class Out>(auto planner, In*, Out*, auto... sign) {
    const int in_distance = transform.input().numbers() * sizeof(Real) / sizeof(In);
    const int out_distance = transform.output().numbers() * sizeof(Real) / sizeof(Out);
    return planner(lengths.size(), lengths.data(), transform.batch, memory.at<In>(source), nullptr,
                   1, in_distance, memory.at<Out>(Memory::output), nullptr, 1, out_distance,
                   sign..., FFTW_MEASURE);
  };
  Real* real = nullptr;
  Complex* complex = nullptr;
  const int sign = transform.inverse ? FFTW_BACKWARD : FFTW_FORWARD;
  auto* made = !transform.real     ? plan_with(c2c, complex, complex, sign)
               : transform.inverse ? plan_with(c2r, complex, real)
                                   : plan_with(r2c, real, complex);
  if (made == nullptr) throw std::runtime_error("FFTW found no plan");
  const std::shared_ptr<std::remove_pointer_t<decltype(made)>> plan(made, destroy);
  return {[plan] { execute(plan.get()); }};
}

}  // namespace

std::optional<Library> fftw_library(const std::shared_ptr<OpenclMemory>& memory) {
  if (memory->device.info().type != DeviceInfo::Type::cpu) return std::nullopt;
  fftw_init_threads();
  fftwf_init_threads();
  const int threads = std::thread::hardware_concurrency();
  fftw_plan_with_nthreads(threads);
  fftwf_plan_with_nthreads(threads);
  const auto host = std::make_shared<HostMemory>(memory->buffers[0].size());
  return Library{
      "fftw", fftw_version + std::strlen("fftw-"), host, [host](const Case& transform) {
        return transform.precision == Precision::f32
                   ? plan_case<float, fftwf_plan_many_dft, fftwf_plan_many_dft_r2c,
                               fftwf_plan_many_dft_c2r, fftwf_execute, fftwf_destroy_plan>(
                         *host, transform)
                   : plan_case<double, fftw_plan_many_dft, fftw_plan_many_dft_r2c,
                               fftw_plan_many_dft_c2r, fftw_execute, fftw_destroy_plan>(*host,
                                                                                        transform);
      }};
}

}  // namespace grism::bench
