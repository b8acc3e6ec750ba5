#pragma once

#include <string>
#include <vector>

#include "grism/pixels.hpp"
#include "opencl/kernel.hpp"
#include "plan/stages.hpp"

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
  };

  std::vector<Placed> stages_;
  plan::Stages checked_;
  std::vector<plan::Parameter> parameters_;
};

}  // namespace grism::image
