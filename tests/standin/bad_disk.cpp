// For LD_PRELOAD. Half of an `fwrite` to a file in the current folder arrives; then the disk is
// full or, with BAD_DISK=kill, the process is killed. A driver's own files lie elsewhere.

#include <dlfcn.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>

extern "C" __attribute__((visibility("default"))) std::size_t fwrite(const void* ptr,
                                                                     std::size_t size,
                                                                     std::size_t n, std::FILE* s) {
  namespace fs = std::filesystem;
  static const auto real = reinterpret_cast<decltype(&fwrite)>(dlsym(RTLD_NEXT, "fwrite"));
  std::error_code unnamed;
  const fs::path file = fs::read_symlink("/proc/self/fd/" + std::to_string(fileno(s)), unnamed);
  if (file.parent_path() != fs::current_path()) return real(ptr, size, n, s);
  const std::size_t written = real(ptr, size, n / 2, s);
  std::fflush(s);
  const char* fault = std::getenv("BAD_DISK");
  if (fault != nullptr && fault == std::string("kill")) std::raise(SIGKILL);
  errno = ENOSPC;
  return written;
}
