#include "lib/repair/conflicts.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/repair/torch_conflicts.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class CudaMajors : public ::testing::Test {
 protected:
  // The message of the conflict; empty if there is none.
  std::string Mismatch(const std::string& version, int built_for) const {
    const Install cudnn = {
        .library = &PrimaryLibrary(),
        .binaries = {.file = "/l/libcudnn.so", .version = version, .cuda_major = built_for}};
    return CudaMismatch(cudnn, toolkit_).value_or(Finding()).message;
  }

  const Install toolkit_ = {.library = &Toolkit(), .headers = {.dir = "/t", .version = "12.4"}};
};

TEST_F(CudaMajors, ALibraryForAnotherCudaIsAConflict) {
  EXPECT_EQ(Mismatch("9.1.0", 11),
            "cuDNN 9.1.0 is built for CUDA 11, but the toolkit is CUDA 12.4");
  EXPECT_EQ(Mismatch("9.1.0", 12), "");
}

TEST_F(CudaMajors, ALibraryThatNamesNoCudaIsJudgedOnlyIfItIsOld) {
  EXPECT_EQ(Mismatch("7.6.5", 0),
            "cuDNN 7.6.5 is built for CUDA 10 or earlier, but the toolkit is CUDA 12.4");
  EXPECT_EQ(Mismatch("8.0.5", 0), "");
}

TEST_F(CudaMajors, TorchMayDifferFromTheToolkitInItsMinorOnly) {
  EXPECT_FALSE(OtherCudaThanTorchs({.version = "2.8.0", .cuda_version = "12.8"}, toolkit_));
  EXPECT_EQ(
      OtherCudaThanTorchs({.version = "2.9.0", .cuda_version = "13.0"}, toolkit_).value().message,
      "torch 2.9.0 is built for CUDA 13.0, but the toolkit is CUDA 12.4");
}

}  // namespace
}  // namespace cushim
