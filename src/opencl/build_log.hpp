#pragma once

#include <string>

namespace grism::opencl {

/// NVIDIA's compiler ignores `#line 1 "name"`, and calls every place "<kernel>:LINE". This gives
/// its log the names and lines that other compilers would.
std::string follow_line_marks(const std::string& log, const std::string& source);

}  // namespace grism::opencl
