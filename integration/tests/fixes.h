// For tests that apply the fix which cushim prints, and then build again.
#pragma once

#include <string>

#include "integration/tests/fixture.h"
#include "lib/diagnose/pattern.h"
#include "lib/util/path.h"
#include "tests/support/packages.h"

namespace cushim {

// What there is to paste in the first fix of some output: all after the fix's own first ": ".
inline std::string FixIn(const std::string& output) {
  std::string fix = FirstMatch(output, "fix: .*?: (.*)");
  EXPECT_NE(fix, "") << output;
  return fix;
}

// In its scripts $N12 and $N13 are the packaged compilers, and k.cu is a whole CUDA program.
class WithToolkits : public Integration {
 protected:
  void SetUp() override {
    for (const char* package : {"cuda12", "cuda13"}) NEED_PACKAGE(package);
    env_.Set("N12", JoinPath(PackagesDir(), "cuda12/bin/nvcc"));
    env_.Set("N13", JoinPath(PackagesDir(), "cuda13/bin/nvcc"));
    env_.Set("CUSHIM_CACHE", "off");
    env_.Set("CMAKE_GENERATOR", "Ninja");
    Write("k.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n");
  }

  void WriteProject(const std::string& body) const {
    Write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\n" + body + "\n");
  }

  // Expects the failure, and returns the fix.
  template <typename... Parts>
  std::string FixFor(const std::string& script, const Parts&... parts) const {
    const std::string output = Fails(script).all();
    EXPECT_THAT(output, HasAll(parts...));
    return FixIn(output);
  }
};

}  // namespace cushim
