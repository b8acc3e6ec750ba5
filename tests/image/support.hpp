#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <cstdlib>
#include <random>
#include <vector>

#include "grism/device.hpp"
#include "standin/standin.hpp"

namespace grism::test {

using Bytes = std::vector<std::uint8_t>;

inline const Device& device() {
  static const Device chosen = Device::best();
  return chosen;
}

inline bool long_tests() {
  return std::getenv("GRISM_LONG_TESTS") != nullptr;
}

inline Bytes random_bytes(std::size_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  Bytes bytes(count);
  for (std::uint8_t& byte : bytes) byte = random();
  return bytes;
}

/// The message of the `Error` that `action` throws.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

/// Tests that need the stand-in layer, and leave it as they found it.
class WithStandIn : public testing::Test {
 protected:
  void SetUp() override {
    device();
    if (!standin::active()) GTEST_SKIP() << "this OpenCL loader does not load layers";
  }
  void TearDown() override {
    EXPECT_THAT(standin::violations(), testing::IsEmpty());
    standin::reset();
  }
};

}  // namespace grism::test
