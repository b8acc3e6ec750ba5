#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace grism {

/// Grism's folder under an XDG base such as ("XDG_CACHE_HOME", ".cache"); empty with no home.
std::filesystem::path user_folder(const char* variable, const char* under_home);

std::optional<std::string> read_file(const std::filesystem::path& path);

/// Writes beside `path` and renames, so that the file appears whole or not at all.
/// A device or a pipe is written directly.
void write_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace grism
