#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

#include "fft/planning.hpp"
#include "fft/tuning_file.hpp"

namespace grism {
namespace {

using testing::HasSubstr;

class TuningFile : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(folder_.data()), nullptr);
    setenv("XDG_CONFIG_HOME", folder_.c_str(), 1);
    std::filesystem::create_directories(fft::tuning_path().parent_path());
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  /// In the words of version 1, which every release must go on understanding.
  std::string passes_with(const std::string& header, const std::string& device) const {
    std::ofstream(fft::tuning_path())
        << header << "\n"
        << device << " (" << device_.info().platform << ")\t"
        << "kernel for forward f32 16 along-along\t2x2x4, 8 lines on 32 items\n";
    return make_plan(device_, Problem::complex({16}).batch(64), Limits{}).describe();
  }

  const Device device_ = Device::select("");

 private:
  std::string folder_ = testing::TempDir() + "grism-tuning-XXXXXX";
};

TEST_F(TuningFile, SteersOnlyTheDeviceAndTheVersionThatItIsFor) {
  const std::string own = device_.info().name, tuned = "2x2x4, 8 lines on 32 items";
  EXPECT_THAT(passes_with("grism tuning 1", own), HasSubstr(tuned));
  EXPECT_THAT(passes_with("grism tuning 1", "Another device"), Not(HasSubstr(tuned)));
  EXPECT_THAT(passes_with("grism tuning 2", own), Not(HasSubstr(tuned)));
}

}  // namespace
}  // namespace grism
