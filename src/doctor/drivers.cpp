#include "doctor/drivers.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <set>

#include "doctor/child.hpp"
#include "support/fail.hpp"

namespace grism::doctor {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> registered_drivers() {
  const char* chosen = std::getenv("OCL_ICD_VENDORS");
  const fs::path place = chosen != nullptr && *chosen != '\0' ? chosen : "/etc/OpenCL/vendors";
  std::error_code absent;
  if (place.extension() == ".icd" && fs::is_regular_file(place, absent)) return {place};
  std::set<fs::path> files;
  for (const fs::path& file : fs::directory_iterator(place, absent)) {
    if (file.extension() == ".icd") files.insert(file);
  }
  return files;
}

Finding examine_driver(const fs::path& file, double seconds) {
  Child child(seconds, [&](const Child::Send& send) {
    std::string library;
    std::getline(std::ifstream(file), library);
    require(!library.empty(), "it names no library");
    if (dlopen(library.c_str(), RTLD_LAZY) == nullptr) fail(Error::Kind::io, "{}", dlerror());
    send(library);
  });
  try {
    return {file.filename(), Finding::Status::passed, child.receive()};
  } catch (const std::runtime_error& error) {
    return {file.filename(), Finding::Status::warning, error.what(),
            fmt::format("This driver's devices cannot appear. Reinstall it or, if it is no longer "
                        "wanted, remove {}.",
                        file.string())};
  }
}

}  // namespace

std::vector<std::string> device_variables() {
  std::vector<std::string> settings;
  for (const char* name :
       {"GRISM_DEVICE", "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH",
        "OPENCL_LAYERS", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
        "RUSTICL_ENABLE", "POCL_DEVICES"}) {
    if (const char* value = std::getenv(name))
      settings.push_back(fmt::format("{}={}", name, value));
  }
  return settings;
}

std::vector<Finding> examine_drivers(double seconds) {
  std::vector<Finding> findings;
  for (const fs::path& file : registered_drivers()) {
    findings.push_back(examine_driver(file, seconds));
  }
  return findings;
}

}  // namespace grism::doctor
