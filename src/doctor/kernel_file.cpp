#include <algorithm>
#include <sstream>

#include "doctor/check.hpp"
#include "opencl/kernel.hpp"
#include "opencl/status.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

namespace grism::doctor {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t most_bytes = 16 << 20;

std::string read_source(const fs::path& file) {
  std::error_code cause;
  const std::uintmax_t bytes = fs::file_size(file, cause);
  if (cause) fail(Error::Kind::io, "cannot read {}: {}", file.string(), cause.message());
  require(bytes <= most_bytes, "{} has {} bytes, but a kernel file may have {}", file.string(),
          bytes, most_bytes);
  std::optional<std::string> text = read_file(file);
  if (!text) fail(Error::Kind::io, "cannot read {}", file.string());
  require(text->find('\0') == std::string::npos, "{} is not OpenCL C text in UTF-8", file.string());
  if (text->starts_with("\xEF\xBB\xBF")) text->erase(0, 3);
  // So that the log names the user's file, and not the driver's copy.
  std::string name = file.filename();
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == '"' || letter == '\\'; },
      '_');
  return fmt::format("#line 1 \"{}\"\n{}", name, *text);
}

std::string build(const Device& device, const std::string& source, const std::string& options) {
  const opencl::Program program = opencl::compile(device, source, options);
  std::string remark = opencl::build_log(device, program, source);
  std::istringstream names(opencl::query_text("list the kernels", clGetProgramInfo, program.get(),
                                              cl_program_info{CL_PROGRAM_KERNEL_NAMES}));
  for (std::string name; std::getline(names, name, ';');) {
    const opencl::Kernel kernel(device, program, name);
    remark += fmt::format("{}kernel {}: groups of up to {}, {} bytes of local memory",
                          remark.empty() ? "" : "\n", name, kernel.max_group_size(),
                          kernel.local_bytes());
  }
  return remark.empty() ? "it builds, but holds no kernel" : remark;
}

}  // namespace

Check kernel_file_check(const fs::path& file, const std::string& build_options) {
  return {"build",
          [source = read_source(file), folder = fs::absolute(file).parent_path(),
           build_options](const Device& device) {
            // Drivers disagree on how to quote a folder's name; "." needs no quotes.
            fs::current_path(folder);
            return build(device, source, "-I . " + build_options);
          },
          "Mend the first error in the log. If the file builds on another device, and `grism "
          "doctor` passes on this one, it relies on something that only some compilers allow."};
}

}  // namespace grism::doctor
