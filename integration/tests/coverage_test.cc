// No compile or link slips past the hook or `run`, and `doctor` says so only when that is true.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"
#include "lib/resolve/resolver.h"

namespace cushim {
namespace {

class Coverage : public Integration, public ::testing::WithParamInterface<const char*> {
 protected:
  Coverage() {
    env_.Set("CMAKE_GENERATOR", GetParam());
    NameCudnn();
  }

  void Project(const std::string& body, const std::string& version = "3.21") const {
    Write("CMakeLists.txt", absl::StrCat("cmake_minimum_required(VERSION ", version,
                                         ")\nproject(p CXX)\n", body, "\n"));
  }

  void ExpectRepairedAndCached(const std::string& options) {
    env_.Set("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
    EXPECT_THAT(
        Passes("cmake -B b $HOOK " + options + "; cmake --build b; b/use; cushim doctor -p b").out,
        HasAll(kRuns897, "cushim is in 1 of 1 compile"));
    Passes("ccache -z; cmake --build b --clean-first");
    EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
  }

  std::string Evidence() const {
    return Query(Fails("cushim doctor -p b --json").out, "findings/*/evidence");
  }
};

INSTANTIATE_TEST_SUITE_P(Each, Coverage, ::testing::Values("Ninja", "Unix Makefiles"),
                         [](const auto& info) { return info.index == 0 ? "Ninja" : "Makefiles"; });

TEST_P(Coverage, BehindCpplint) {
  Project("add_executable(use use.cpp)");
  ExpectRepairedAndCached("-DCMAKE_CXX_CPPLINT=true");
}

TEST_P(Coverage, BehindClangTidy) {
  Project("add_executable(use use.cpp)");
  ExpectRepairedAndCached("'-DCMAKE_CXX_CLANG_TIDY=clang-tidy;-checks=-*,misc-unused-parameters'");
}

TEST_P(Coverage, BehindCtestLaunch) {
  Project("include(CTest)\nadd_executable(use use.cpp)");
  ExpectRepairedAndCached("-DCTEST_USE_LAUNCHERS=ON");
}

TEST_P(Coverage, BehindATimingRule) {
  Project(
      "set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE \"${CMAKE_COMMAND} -E "
      "time\")\nadd_executable(use use.cpp)");
  ExpectRepairedAndCached("");
}

TEST_P(Coverage, AnExternalProject) {
  Write(
      "inner/CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.21)\nproject(inner CXX)\nadd_executable(use ../use.cpp)\n");
  Project(
      "include(ExternalProject)\nExternalProject_Add(inner SOURCE_DIR ${PROJECT_SOURCE_DIR}/inner "
      "BINARY_DIR inner INSTALL_COMMAND \"\")");
  FailsWith(kNoHeader, "cmake -B bare; cmake --build bare");
  EXPECT_THAT(Passes("cmake -B b $HOOK; cmake --build b; b/inner/use").out, HasSubstr(kRuns897));
}

TEST_P(Coverage, FindCudaUnderTheHookIsRepairedAndCached) {
  NEED_PACKAGE("cuda12");
  env_.Set("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime");
  Project(
      "find_package(CUDA REQUIRED)\ncuda_add_executable(use use.cu OPTIONS -Xcompiler "
      "$ENV{CXXFLAGS})");
  Passes(
      "cp use.cpp use.cu; CUDA_INC_PATH=$PACKAGES/cuda12/targets/x86_64-linux cmake -B b $HOOK "
      "-DCUDA_TOOLKIT_ROOT_DIR=$PACKAGES/cuda12");
  EXPECT_THAT(Passes("cmake --build b; b/use; ccache -z; cmake --build b --clean-first").out,
              HasSubstr(kRuns897));
  EXPECT_EQ(CacheCount("direct_cache_hit"), 1);
}

TEST_P(Coverage, DoctorNamesAWrapperThatHidesTheCompiler) {
  Project("set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE nice)\nadd_executable(use use.cpp)");
  FailsWith(kNoHeader, "cmake -B b $HOOK; cmake --build b");
  EXPECT_THAT(Evidence(), HasSubstr("does not know the wrapper nice"));
}

TEST_P(Coverage, DoctorSaysThatTheLauncherVariableComesAfterClangTidy) {
  Project("add_executable(use use.cpp)");
  FailsWith("'cudnn.h' file not found",
            "cmake -B b -DCMAKE_CXX_COMPILER_LAUNCHER=cushim -DCMAKE_CXX_CLANG_TIDY=clang-tidy; "
            "cmake --build b");
  EXPECT_THAT(Evidence(), HasSubstr("runs its checker outside the compiler launcher"));
}

TEST_P(Coverage, DoctorBlamesNoProjectWhereNoLauncherWasSet) {
  Project("add_executable(use use.cpp)");
  Passes("cmake -B b");
  EXPECT_THAT(Evidence(), HasSubstr("no launcher is set"));
}

class ModuleScans : public Integration, public ::testing::WithParamInterface<const char*> {};

INSTANTIATE_TEST_SUITE_P(Each, ModuleScans, ::testing::Values("clang++", "g++"),
                         [](const auto& info) { return info.index == 0 ? "clang" : "gcc"; });

TEST_P(ModuleScans, AreRepairedByTheHookAndNamedByDoctorWithoutIt) {
  for (const char* package : {"new-tools", "new-compilers"}) NEED_PACKAGE(package);
  NameCudnn();
  Write("only.cpp", "#include <cudnn.h>\nstatic_assert(CUDNN_VERSION == 8907);\n");
  Write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.28)\nproject(p CXX)\nset(CMAKE_CXX_STANDARD "
        "20)\nadd_library(only OBJECT only.cpp)\n");
  // These compilers have a sysroot of their own.
  env_.Unset("CXXFLAGS");
  env_.Set("CXX", absl::StrCat(env_.Get("PACKAGES"), "/new-compilers/bin/", GetParam()));
  const std::string configure = "$PACKAGES/new-tools/bin/cmake -GNinja -B b ";
  FailsWith("cudnn.h", configure + "-DCMAKE_CXX_COMPILER_LAUNCHER=cushim; ninja -C b");
  EXPECT_THAT(Fails("cushim doctor -p b").out, HasSubstr("scans C++20 sources for modules"));
  EXPECT_THAT(Passes(configure + "$HOOK; ninja -C b; cushim doctor -p b").out,
              HasSubstr("cushim is in 2 of 2 compile"));
}

}  // namespace
}  // namespace cushim
