#pragma once

#include <string>
#include <vector>

#include "grism/pixels.hpp"
#include "opencl/kernel.hpp"

namespace grism::image {

/// The caller's stages in a conversion: their code, their arguments and their mistakes.
class PixelStages {
 public:
  explicit PixelStages(const Conversion& conversion);

  /// A function for each stage, and the macros by which convert.cl calls them.
  std::string source() const;
  /// Builds `source`. A compiler's complaint about a stage is moved to the front of the error.
  opencl::Program build(const Device& device, const std::string& source) const;
  /// Sets the kernel's arguments from `first` on.
  void bind(const opencl::Kernel& kernel, cl_uint first, const std::vector<Argument>& given) const;

 private:
  struct Placed {
    Stage stage;
    bool at_load;
    std::string label;
  };

  std::vector<Placed> stages_;
  std::vector<Stage::Parameter> parameters_;
};

}  // namespace grism::image
