// Integration tests run the built cushim with real tools, in a sandbox where no cuDNN is in reach.
#pragma once

// Skips the test unless fetch-packages.sh has fetched the package. It is then at $PACKAGES/NAME.
#define NEED_PACKAGE(name)                                        \
  if (!HasPackage(name)) {                                        \
    GTEST_SKIP() << "needs the package " << (name)                \
                 << ": install micromamba, and run tests/run.sh"; \
  }

#include <string>

#include "absl/strings/string_view.h"
#include "tests/support/sandbox.h"

// Skips the test unless `command` succeeds on this machine.
#define NEED(command, reason)  \
  if (!Has(command, reason)) { \
    GTEST_SKIP() << (reason);  \
  }

#define NEED_NAMESPACES()                      \
  NEED("unshare -rm mount -t tmpfs none /tmp", \
       "needs user namespaces: run outside a container or chroot")

namespace cushim {

inline constexpr char kNoHeader[] = "cudnn.h: No such file";
inline constexpr char kRuns897[] = "header 8907 library 8907";

// In its scripts:
//   $GXX, $CLANG   compilers with the sandbox's sysroot; CFLAGS, CXXFLAGS and CUDAFLAGS have it too
//   $NVCC          the same for the packaged CUDA 12 nvcc
//   $HOOK          the option that gives CMake the hook
//   $EXAMPLE       the example project
//   use.cpp        prints the versions of cudnn.h and of the library
//   plain.cpp      needs nothing
class Integration : public Sandbox {
 protected:
  Integration();

  // Under CUSHIM_TEST_REQUIRE_ALL, a missing package fails the test.
  static bool HasPackage(const std::string& name);

  // Likewise for something else that the test needs, and that `command` tests for.
  bool Has(const std::string& command, absl::string_view reason) const;

  // Whether the system's directories or a toolkit in a default place hold a file of this name.
  bool MachineHas(const std::string& pattern) const;

  // The number in a variable of the test's own environment, or `usual` if it is not set.
  static int OuterNumber(absl::string_view variable, int usual);

  // Shell commands that give pip and uv the package index that the test's own environment has.
  static std::string OuterIndexSettings();

  // Names a stand-in by CUDNN_INCLUDE_DIR and CUDNN_LIB_DIR, and returns its root.
  std::string NameCudnn(const std::string& version = "8.9.7");

  // A g++ in "spy/" that logs each command line to "spy.log", and then runs the real one.
  void InstallSpy() const;

  // A copy of the CUDA 12 toolkit that the test may add to.
  std::string CopyToolkit(absl::string_view relative) const;

  // Gives such a copy the cicc of CUDA 13, whose output its ptxas refuses.
  void UseNewerCicc(const std::string& toolkit) const;

  // One of ccache's counters.
  int CacheCount(const std::string& counter) const;

  // The values at a JSON pointer, where "*" stands for each element, joined by commas.
  static std::string Query(const std::string& json, absl::string_view pointer);
};

}  // namespace cushim
