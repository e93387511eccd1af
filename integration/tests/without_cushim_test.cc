// `repairs` lists what a build is known to have from cushim, and says what it has not checked.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "integration/tests/fixture.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class WithoutCushim : public Integration {
 protected:
  void WriteProject(const std::string& body, const std::string& dir = "p") const {
    Write(dir + "/CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\n" + body);
    Passes("cp use.cpp " + dir);
  }

  void NameRoot() { env_.Set("CUDNN_ROOT", Cudnn("first", "8.9.7")); }
};

TEST_F(WithoutCushim, ABuildThatHadRunsVariablesIsNotSaidToWorkWithoutThem) {
  NameRoot();
  Write("Makefile", "CPPFLAGS = -I$(CUDNN_HOME)/include\nall: use.o\n");
  EXPECT_THAT(Passes("cushim run -- make; cushim repairs").out,
              HasAll("not checked: whether the project finds cuDNN without",
                     "no command needed a repair, in a record of 1 compile"));
}

TEST_F(WithoutCushim, NorIsOneThatWasConfiguredWithThem) {
  WriteProject("add_library(use OBJECT ../plain.cpp)\n");
  EXPECT_THAT(Passes("cushim run -- cmake -S p -B b; cmake --build b; cushim repairs -p b").out,
              HasSubstr("not checked: whether the project configures"));
  EXPECT_THAT(Passes("cmake -S p -B h $HOOK; cmake --build h; cushim repairs -p h").out,
              Not(HasSubstr("not checked")));
}

TEST_F(WithoutCushim, AWheelThatOnlyRunShowedIsListedAndPatchedFromTheRepositorysRoot) {
  CudnnWheel("site-packages", "8.9.7");
  env_.Set("PYTHONPATH", Path("site-packages"));
  WriteProject(R"cmake(find_path(HEADERS cudnn.h)
    find_library(DNN cudnn)
    add_library(lib STATIC use.cpp)
    target_include_directories(lib PRIVATE ${HEADERS})
    add_executable(use EXCLUDE_FROM_ALL /dev/null)
    set_target_properties(use PROPERTIES LINKER_LANGUAGE CXX)
    target_link_libraries(use lib ${DNN}))cmake",
               "repo/lib");
  env_.Set("CMAKE_GENERATOR", "Ninja");
  const RunResult patch = Fails(
      "cd repo; git init -q; cushim run -- cmake -S lib -B build >&2; cmake --build build >&2; "
      "cushim repairs --patch");
  EXPECT_THAT(patch.out, HasSubstr("+++ b/lib/CMakeLists.txt"));
  Write("fix.diff", patch.out);
  EXPECT_THAT(
      Passes(
          "cd repo/lib; git apply $T/fix.diff; git apply -R $T/fix.diff; cd ..; git "
          "apply $T/fix.diff; cmake -S lib -B $T/bare; cmake --build $T/bare -t use; $T/bare/use")
          .out,
      HasSubstr(kRuns897));
}

TEST_F(WithoutCushim, WhatAPatchLeavesOutIsSaidInWholeLines) {
  NameRoot();
  WriteProject("add_library(use OBJECT use.cpp)\n");
  const RunResult patch = Fails(
      "for b in b other; do cmake -S p -B $b $HOOK; cmake --build $b; done >log 2>&1; cushim "
      "repairs --patch");
  EXPECT_EQ(Occurrences(patch.out, "+target_include_directories") +
                Occurrences(patch.out, "+  target_include_directories"),
            1)
      << patch;
  EXPECT_THAT(patch.err,
              AllOf(HasAll("not patched", Path("other"), "fix: find_path"), Not(HasSubstr("\\n"))));
}

TEST_F(WithoutCushim, TheRepairsOfARunOutlastItsBuildDirectory) {
  NameRoot();
  WriteProject("add_executable(use use.cpp)\n");
  WriteScript("p/pip", "cmake -B $T/gone && cmake --build $T/gone && rm -r $T/gone");
  EXPECT_THAT(Fails("cd p; cushim run -- ./pip >log; cushim run -- true; cushim repairs").out,
              HasAll("in the last `run`", "target_include_directories(use", "2 repairs"));
  FailsWith("2 repairs", "cushim repairs");

  WriteProject("add_executable(use ../plain.cpp)\n");
  EXPECT_THAT(Passes("cd p; cushim run -- ./pip; cushim repairs").out,
              HasSubstr("no command needed a repair"));
}

TEST_F(WithoutCushim, FilesWithTheSameRepairShareOneFinding) {
  WriteProject("add_library(use OBJECT use.cpp again.cpp)\n");
  CudnnWheel("site-packages", "8.9.7");
  Passes(
      "cp use.cpp p/again.cpp; export PYTHONPATH=$T/site-packages; cmake -S p -B b $HOOK; cmake "
      "--build b -j 1");
  EXPECT_EQ(Passes("{ cushim repairs -p b || true; } | grep -c '^warning'").out, "1\n");
}

TEST_F(WithoutCushim, ARepairedCheckIsListedUntilTheProjectIsConfiguredAfresh) {
  NameRoot();
  const std::string check = "include(CheckIncludeFileCXX)\ncheck_include_file_cxx(cudnn.h HAVE)\n";
  WriteProject(check);
  Passes("cushim run -- cmake -S p -B b; cushim run -- cmake -S p -B b");
  FailsWith("CMAKE_REQUIRED_INCLUDES", "cushim repairs -p b");
  WriteProject("set(CMAKE_REQUIRED_INCLUDES $ENV{CUDNN_ROOT}/include)\n" + check);
  Passes("rm -r b/CMakeCache.txt b/CMakeFiles; cushim run -- cmake -S p -B b; cushim repairs -p b");
}

TEST_F(WithoutCushim, ABuildInsideTheBuildCounts) {
  NameRoot();
  WriteProject("add_executable(use use.cpp)\n", "p/inner");
  WriteProject(
      "include(ExternalProject)\nExternalProject_Add(e SOURCE_DIR ${PROJECT_SOURCE_DIR}/inner "
      "INSTALL_COMMAND \"\")\n");
  Passes("cushim run -- cmake -S p -B b; cmake --build b");
  FailsWith("in the build " + Path("b/e-prefix/src/e-build"), "cushim repairs -p b");
}

TEST_F(WithoutCushim, WhatHasNotBeenBuiltIsSaidToBeUnknown) {
  WriteProject("add_executable(use use.cpp)\n");
  EXPECT_EQ(Fails("cushim repairs").status, 2);
  EXPECT_THAT(Passes("cmake -S p -B b $HOOK; cushim repairs -p b").out,
              HasAll("no command was checked", "2 commands of the build made no file yet"));
  EXPECT_THAT(Passes("cmake --build b || cushim repairs -p b").out, HasSubstr("use.cpp failed"));
}

TEST_F(WithoutCushim, ARelativeVariableKeepsTheMeaningThatItHadUnderRun) {
  Cudnn("first", "8.9.7");
  WriteProject("add_executable(use use.cpp)\n");
  EXPECT_THAT(Passes("cd p; export CUDNN_ROOT=../first; cushim run -- cmake -B ../b; cmake --build "
                     "../b; ../b/use")
                  .out,
              HasSubstr(kRuns897));
}

}  // namespace
}  // namespace cushim
