#include "support/files.hpp"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include "support/fail.hpp"

namespace grism {
namespace fs = std::filesystem;
namespace {

bool write_directly(const fs::path& path, std::string_view contents) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return false;
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  return std::fclose(file) == 0 && written;
}

}  // namespace

fs::path user_folder(const char* variable, const char* under_home) {
  const char* base = std::getenv(variable);
  if (base != nullptr && *base == '/') return fs::path(base) / "grism";
  const char* home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / under_home / "grism" : fs::path();
}

std::optional<std::string> read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code ignored;
  int cause = 0;
  if (fs::is_other(path, ignored)) {
    if (write_directly(path, contents)) return;
    cause = errno;
  } else {
    const fs::path target = fs::is_symlink(path, ignored) ? fs::canonical(path, ignored) : path;
    const fs::path partial = fmt::format("{}.{:08x}.part", target.string(), std::random_device()());
    if (write_directly(partial, contents) && std::rename(partial.c_str(), target.c_str()) == 0) {
      return;
    }
    cause = errno;
    fs::remove(partial, ignored);
  }
  fail(Error::Kind::io, "cannot write {}: {}", path.string(), std::strerror(cause));
}

}  // namespace grism
