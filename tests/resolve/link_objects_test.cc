#include "lib/resolve/link_objects.h"

#include <gtest/gtest.h>

#include "lib/locate/library.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

using VersionAmongIncludes = Sandbox;

TEST_F(VersionAmongIncludes, ARenamedCopyOfCudnnStillTellsIt) {
  Write("vendored.h", "#define CUDNN_MAJOR 8\n#define CUDNN_MINOR 9\n#define CUDNN_PATCHLEVEL 7\n");
  EXPECT_EQ(HeadersAmong({Path("vendored.h")}, PrimaryLibrary()).version, "8.9.7");
}

TEST_F(VersionAmongIncludes, AProjectsOwnCudaVersionIsNotTheToolkits) {
  Write("config.h", "#define CUDA_VERSION 11080\n");
  Write("cuda.h", "#define CUDA_VERSION 12040\n");
  EXPECT_EQ(HeadersAmong({Path("config.h")}, Toolkit()).version, "");
  EXPECT_EQ(HeadersAmong({Path("config.h"), Path("cuda.h")}, Toolkit()).version, "12.4");
}

}  // namespace
}  // namespace cushim
