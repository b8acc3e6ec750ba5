#include "cuda/driver.hpp"

#include "cuda/library.hpp"

namespace grism::cuda {
namespace {

std::string explain(const Driver& driver, Status status) {
  const char *name = nullptr, *text = nullptr;
  driver.error_name(status, &name);
  driver.error_text(status, &text);
  return name != nullptr && text != nullptr ? fmt::format("{} ({}); {}", name, status, text)
                                            : fmt::format("status {}", status);
}

Driver load() {
  const std::string name = driver_file();
  void* library = open_library(name);
  if (library == nullptr) {
    fail(Error::Kind::unsupported,
         "CUDA needs NVIDIA's driver, but {} was not found; install the driver, or in a container "
         "pass the GPU in",
         name);
  }
  Driver driver;
#define FIND(member, symbol, ...) find_symbol(library, name, #symbol, driver.member);
  GRISM_CUDA_FUNCTIONS(FIND)
#undef FIND
  driver.launch_with_attributes = reinterpret_cast<decltype(driver.launch_with_attributes)>(
      address_in(library, "cuLaunchKernelEx"));
  if (const Status status = driver.init(0); status != 0) {
    fail(Error::Kind::unsupported, "CUDA's driver is there, but does not start: {}",
         explain(driver, status));
  }
  return driver;
}

}  // namespace

const Driver& Driver::get() {
  static const Driver driver = load();
  return driver;
}

void check(Status status, std::string_view attempt) {
  if (status == 0) return;
  throw Error(Error::Kind::cuda,
              fmt::format("cannot {} through CUDA: {}", attempt, explain(Driver::get(), status)),
              status);
}

// NOLINTBEGIN(bugprone-exception-escape): where there is a context, the driver has loaded.
InContext::InContext(Context context) noexcept {
  Context current = nullptr;
  Driver::get().current_context(&current);
  pushed_ = current != context && Driver::get().push_context(context) == 0;
}

InContext::~InContext() {
  Context popped = nullptr;
  if (pushed_) Driver::get().pop_context(&popped);
}
// NOLINTEND(bugprone-exception-escape)

}  // namespace grism::cuda
