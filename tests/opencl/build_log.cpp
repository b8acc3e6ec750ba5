#include "opencl/build_log.hpp"

#include <gtest/gtest.h>

namespace grism::opencl {
namespace {

const std::string source =
    "int a;\n#line 1 \"first\"\nint b;\n\n#line 1 \"my file.cl\"\n\nint c;\n";

TEST(BuildLog, NvidiasPlacesBecomeTheUsersOwn) {
  EXPECT_EQ(follow_line_marks("<kernel>:7:5: error: no\nint c;\n    ^\n<kernel>:3:1: note", source),
            "my file.cl:2:5: error: no\nint c;\n    ^\nfirst:1:1: note");
}

TEST(BuildLog, OtherPlacesStay) {
  const std::string log = "<kernel>:1:5: error\n<kernel>:\nerror: first:1:1: no\n";
  EXPECT_EQ(follow_line_marks(log, source), log);
}

}  // namespace
}  // namespace grism::opencl
