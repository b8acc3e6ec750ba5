#include <gtest/gtest.h>

#include "fuzz/targets.hpp"
#include "support/files.hpp"

namespace grism::fuzz {
namespace {

namespace fs = std::filesystem;

/// The inputs are a few sound files, and all that the fuzzer has found.
TEST(DamagedFiles, EachInputIsReadOrRefusedWhereverItIsCut) {
  for (const auto& [name, target] : targets()) {
    std::size_t inputs = 0;
    for (const fs::path& file : fs::directory_iterator(fs::path(GRISM_FUZZ_INPUTS) / name)) {
      const std::string bytes = read_file(file).value();
      for (std::size_t cut = 0; cut <= bytes.size(); cut += 1 + bytes.size() / 200) {
        EXPECT_NO_THROW(target(bytes.substr(0, bytes.size() - cut))) << file << " less " << cut;
      }
      ++inputs;
    }
    EXPECT_GT(inputs, 0) << name;
  }
}

}  // namespace
}  // namespace grism::fuzz
