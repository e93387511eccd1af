// Fixes that can be committed: each is applied, and the project is built without cushim after its
// cuDNN has moved.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"
#include "lib/resolve/resolver.h"
#include "lib/util/pattern.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class Patches : public Integration {
 protected:
  void WriteProject(const std::string& body) const {
    Write("p/CMakeLists.txt", "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\n" + body);
    Passes("cp use.cpp plain.cpp p");
  }

  // Returns the patch.
  std::string Patched(const std::string& report = "repairs") const {
    const std::string before = Read("p/CMakeLists.txt");
    const RunResult result = Fails("cushim " + report + " -p b --patch");
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(result.err, "");
    EXPECT_EQ(Read("p/CMakeLists.txt"), before);
    EXPECT_THAT(result.out, Not(HasSubstr(root())));
    Write("fix.diff", result.out);
    Passes("cd p; git apply ../fix.diff");
    return result.out;
  }

  void ExpectBuildsElsewhere(const std::string& program = "use") const {
    EXPECT_THAT(Passes("mv first moved; export CUDNN_ROOT=$T/moved; cmake -S p -B bare; cmake "
                       "--build bare; bare/" +
                       program)
                    .out,
                HasSubstr(kRuns897));
  }

  void BuildRepaired() {
    env_.Set("CUDNN_ROOT", Cudnn("first", "8.9.7"));
    Passes("cmake -S p -B b $HOOK; cmake --build b");
  }
};

TEST_F(Patches, FollowTheTargetsStyleOfLinking) {
  WriteProject(
      "add_executable(use use.cpp)\ntarget_link_libraries(use m)\nadd_executable(other "
      "use.cpp)\ntarget_link_libraries(other PUBLIC m)");
  BuildRepaired();
  EXPECT_THAT(Patched(),
              HasAll(" target_link_libraries(use ${", " target_link_libraries(other PRIVATE ${"));
  Passes("cmake --build b; cushim repairs -p b");
  ExpectBuildsElsewhere();
}

TEST_F(Patches, ReplaceANameThatTheLinkerDoesNotFind) {
  WriteProject(
      "add_executable(use use.cpp)\ntarget_link_libraries(use\n  PRIVATE m cudnn # the network\n  "
      "dl)\n");
  BuildRepaired();
  EXPECT_THAT(Patched(), HasSubstr("+  PRIVATE m ${CUDNN_LIBRARY_FILE} # the network"));
  ExpectBuildsElsewhere();
}

TEST_F(Patches, ReachATargetThatIsMadeInALoopOfAnotherDirectory) {
  WriteProject("add_subdirectory(tests elsewhere)\n");
  Write("p/tests/CMakeLists.txt",
        "foreach(name use plain)\n  add_executable(${name} ../${name}.cpp)\n  "
        "target_link_libraries(${name} m)\nendforeach()\n");
  BuildRepaired();
  EXPECT_THAT(Patched(), HasAll("+++ b/tests/CMakeLists.txt", "+if(TARGET use "));
  ExpectBuildsElsewhere("elsewhere/use");
}

TEST_F(Patches, OfAuditUseTheProjectsOwnVariables) {
  WriteProject(
      "find_path(CUDNN_INCLUDE_PATH cudnn.h HINTS "
      "$ENV{CUDNN_ROOT}/include)\nfind_library(CUDNN_LIBRARY_PATH cudnn HINTS "
      "$ENV{CUDNN_ROOT}/lib)\n"
      "add_executable(use use.cpp)\ntarget_link_libraries(use ${CUDNN_LIBRARY_PATH})\n");
  env_.Set("CUDNN_ROOT", Cudnn("first", "8.9.7"));
  Passes("cmake -S p -B b");
  EXPECT_THAT(Patched("audit"), AllOf(HasSubstr("SYSTEM PRIVATE ${CUDNN_INCLUDE_PATH}"),
                                      Not(HasSubstr("+find_path"))));
  ExpectBuildsElsewhere();
}

TEST_F(Patches, FindAWheelInWhicheverEnvironmentIsActive) {
  WriteProject("add_executable(use use.cpp)\n");
  CudnnWheel("first/site-packages", "8.9.7");
  Passes("export PYTHONPATH=$T/first/site-packages; cmake -S p -B b $HOOK; cmake --build b");
  Patched();
  EXPECT_THAT(Passes("mv first moved; export PYTHONPATH=$T/moved/site-packages; cmake -S p -B "
                     "bare; cmake --build bare; bare/use")
                  .out,
              HasSubstr(kRuns897));
}

TEST_F(Patches, GiveTheDirectoryOfANameThatComesFromElsewhere) {
  WriteProject(
      "set(libraries cudnn)\nadd_library(engine STATIC plain.cpp)\ntarget_link_libraries(engine "
      "${libraries})\nadd_executable(use use.cpp)\ntarget_link_libraries(use engine)\n");
  BuildRepaired();
  EXPECT_THAT(Patched(), HasSubstr("target_link_directories(use"));
  ExpectBuildsElsewhere();
}

TEST_F(Patches, AreNotPutWhereTheFileHasReturned) {
  WriteProject(
      "set(name use)\nadd_executable(${name} use.cpp)\nadd_executable(${PROJECT_NAME} use.cpp)\n"
      "if(NOT TESTS)\n  return()\nendif()\ntarget_compile_definitions(p PRIVATE TESTS)\n");
  BuildRepaired();
  Patched();
  ExpectBuildsElsewhere();
}

TEST_F(Patches, ReplaceTheNameInEachBranch) {
  WriteProject(
      "add_executable(use use.cpp)\nif(WIN32)\n  target_link_libraries(use cudnn)\nelse()\n  "
      "target_link_libraries(use -lcudnn m)\nendif()\n");
  BuildRepaired();
  Patched();
  ExpectBuildsElsewhere();
}

TEST_F(Patches, UseAVariableOfTheProjectOnlyOnceItIsSet) {
  WriteProject("add_subdirectory(first)\ninclude(cmake/find.cmake)\nadd_subdirectory(second)\n");
  Write(
      "p/cmake/find.cmake",
      "find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS "
      "$ENV{CUDNN_ROOT}/include)\nfind_library(CUDNN_LIBRARY cudnn HINTS $ENV{CUDNN_ROOT}/lib)\n");
  Write("p/first/CMakeLists.txt",
        "add_executable(use ../use.cpp)\ntarget_link_libraries(use cudnn)\n");
  Write("p/second/CMakeLists.txt", "add_executable(other ../use.cpp)\n");
  BuildRepaired();
  EXPECT_THAT(Patched(),
              AllOf(HasAll("+++ b/CMakeLists.txt", "+++ b/second/"), Not(HasSubstr("b/first/"))));
  ExpectBuildsElsewhere("first/use");
}

TEST_F(Patches, LeaveATargetThatHasTheLibrarysNameAndOutlastAnOverwrite) {
  WriteProject(
      "add_library(cudnn INTERFACE)\ntarget_link_libraries(cudnn INTERFACE -lcudnn)\n"
      "add_executable(use use.cpp)\ntarget_link_libraries(use cudnn)\n"
      "set_property(TARGET use PROPERTY INCLUDE_DIRECTORIES /none)\n"
      "macro(stop)\n  return()\nendmacro()\nstop()\n");
  BuildRepaired();
  EXPECT_THAT(Patched(), Not(HasSubstr("\n-target")));
  ExpectBuildsElsewhere();
}

TEST_F(Patches, KeepAConfigurationWithoutTheLibraryWorking) {
  WriteProject(
      "option(USE \"\" ON)\nadd_executable(use plain.cpp)\nif(USE)\n  set_target_properties(use "
      "PROPERTIES SOURCES use.cpp)\n  target_link_libraries(use cudnn)\nendif()\n");
  BuildRepaired();
  Patched();
  EXPECT_EQ(Fails("cushim repairs -p b --patch").out, "");
  Passes(
      "unset CUDNN_ROOT; cmake -S p -B without -DUSE=OFF -DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF "
      "-DCMAKE_IGNORE_PREFIX_PATH=/usr/local/cuda; cmake --build without; grep HEADER_DIR-NOTFOUND "
      "without/CMakeCache.txt");
  ExpectBuildsElsewhere();
}

TEST_F(Patches, NameAVariableForAnInstallThatOnlyASettingNames) {
  WriteProject("add_executable(use use.cpp)\n");
  Passes("cmake -S p -B b $HOOK -DCUSHIM_SETTINGS=cudnn=" + Cudnn("first", "8.9.7") +
         "; cmake --build b");
  const RunResult result = Fails("cushim repairs -p b --patch | tee fix.diff; false");
  EXPECT_THAT(result.out, Not(HasSubstr(root())));
  EXPECT_THAT(result.err, HasSubstr("needs CUDNN_ROOT=" + Path("first")));
  Passes("cd p; git apply ../fix.diff");
  ExpectBuildsElsewhere();
}

TEST_F(Patches, CoverTheConfigurationThatWasBuilt) {
  WriteProject("add_executable(use use.cpp)\n");
  env_.Set("CUDNN_ROOT", Cudnn("first", "8.9.7"));
  Passes("cmake -G 'Ninja Multi-Config' -S p -B b $HOOK; cmake --build b --config Release");
  Patched();
  ExpectBuildsElsewhere();
}

TEST_F(Patches, FindAnEntryThatAFixNeedsAndOnlyRunFilled) {
  WriteProject(
      "find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS $ENV{CUDNN_HOME}/include "
      "NO_DEFAULT_PATH)\nadd_executable(use use.cpp)\n");
  env_.Set("CUDNN_ROOT", Cudnn("first", "8.9.7"));
  Passes("cushim run -- cmake -S p -B b; cmake --build b");
  Patched();
  Passes("cmake --build b; cushim repairs -p b");
  ExpectBuildsElsewhere();
}

TEST_F(Patches, FollowAProjectCommandInAConditionToItsEnd) {
  WriteProject("");
  Write("p/CMakeLists.txt",
        "if(APPLE)\n  project(p Swift)\nelse()\n  project(p CXX)\nendif()\nfind_path(HEADERS "
        "cudnn.h)\nadd_executable(use use.cpp)\ntarget_include_directories(use PRIVATE "
        "${HEADERS})\n");
  env_.Set("CUDNN_ROOT", Cudnn("first", "8.9.7"));
  Passes("cushim run -- cmake -S p -B b; cmake --build b");
  EXPECT_THAT(Patched(), HasSubstr(" endif()\n+find_path(HEADERS"));
  ExpectBuildsElsewhere();
}

TEST_F(Patches, SayWhatTheyLeaveOut) {
  WriteProject(
      "set(libraries cudnn)\nadd_executable(use use.cpp)\ntarget_link_libraries(use "
      "${libraries})\n");
  CudnnWheel("site-packages", "8.9.7");
  Passes("export PYTHONPATH=$T/site-packages; cmake -S p -B b $HOOK; cmake --build b");
  const RunResult result = Fails("cushim repairs -p b --patch");
  EXPECT_THAT(result.out, HasSubstr("target_include_directories(use"));
  EXPECT_THAT(result.err, HasAll("not patched: target use gets -lcudnn"));
}

TEST_F(Patches, WhatOnlyRunSuppliedIsListedUntilTheProjectFindsIt) {
  WriteProject(
      "find_path(HEADERS cudnn.h HINTS $ENV{CUDNN_HOME}/include "
      "NO_DEFAULT_PATH)\nfind_library(LIBRARY cudnn HINTS "
      "$ENV{CUDNN_HOME}/lib)\n"
      "add_executable(use use.cpp)\nif(HEADERS)\n  target_include_directories(use PRIVATE "
      "${HEADERS})\n  target_link_libraries(use ${LIBRARY})\nendif()\n");
  env_.Set("CUDNN_ROOT", Cudnn("first", "8.9.7"));
  EXPECT_THAT(Passes("cushim run -- cmake -S p -B b; cmake --build b").err,
              Not(HasSubstr("added")));
  EXPECT_THAT(Fails("cushim repairs -p b").out,
              HasAll("gets the headers of cuDNN 8.9.7", "gets the library of cuDNN 8.9.7"));
  EXPECT_THAT(Patched(), HasSubstr(" project(p CXX)\n+find_"));
  Passes("cmake --build b; cushim repairs -p b");
  ExpectBuildsElsewhere();
}

TEST_F(Patches, TheLinesForSetupPyFindTheWheelAndLoadFromWhereverItIsInstalled) {
  CudnnWheel("first/site-packages", "8.9.7");
  const auto write_setup = [&](const std::string& arguments) {
    Write("p/setup.py",
          "from setuptools import *\nsetup(name='p', packages=[], "
          "ext_modules=[Extension('pkg.ext', ['use.cpp'], libraries=LIBS, " +
              arguments + ")])\n");
  };
  write_setup("");
  Passes("cp use.cpp p; cd p; sed -i \"s/LIBS/['cudnn']/\" setup.py");
  const std::string json = Fails(
                               "cd p; export PYTHONPATH=$T/first/site-packages; cushim run -- "
                               "python3 setup.py -q build >&2; cushim repairs --json")
                               .out;
  const std::string fixes =
      absl::StrCat(FirstMatch(Query(json, "repairs/*/fix"), R"((include_dirs=.*?'\]))"), ", ",
                   FirstMatch(Query(json, "repairs/*/fix"), R"((extra_link_args=.*?'\]))"));
  EXPECT_THAT(fixes, AllOf(HasSubstr("$ORIGIN/../nvidia/cudnn/lib"), Not(HasSubstr(root()))));
  write_setup(fixes);
  Passes(
      "mv first second; cd p; sed -i 's/LIBS/[]/' setup.py; rm -r build; "
      "PYTHONPATH=$T/second/site-packages python3 setup.py -q build\n"
      "cp -r build/lib*/pkg $T/second/site-packages; mv $T/second $T/third");
  EXPECT_THAT(Passes("python3 -c 'import ctypes, sys; ctypes.CDLL(sys.argv[1]).main()' "
                     "$T/third/site-packages/pkg/ext*.so")
                  .out,
              HasSubstr(kRuns897));
}

using DailyReports = Integration;

TEST_F(DailyReports, AnIgnoredFindingDoesNotFailTheCheck) {
  Passes(
      "echo 'void cuInit() {}' | cc -xc - -shared -o libcuda.so.1 -Wl,-soname,libcuda.so.1\n"
      "echo 'void cuInit(); void f() { cuInit(); }' | cc -xc - -xnone -fPIC -shared -o ext.so "
      "libcuda.so.1; rm libcuda.so.1");
  if (Run("/sbin/ldconfig -p | grep -F libcuda.so.1").status == 0)
    GTEST_SKIP() << "needs a machine with no NVIDIA driver";
  EXPECT_EQ(Fails("cushim check ext.so").status, 1);
  EXPECT_THAT(Passes("cushim check --ignore driver ext.so").out,
              HasSubstr("apart from 1 ignored finding"));
  FailsWith("comes with the NVIDIA driver", "cushim check --ignore no-nvcc ext.so");
  FailsWith("did you mean driver?", "cushim check --ignore drivr ext.so");
}

TEST_F(DailyReports, DoctorShowsTheChainThatTheBuildHas) {
  NEED_PACKAGE("cuda12");
  Write("k.cu", "");
  Write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p CUDA)\nset_property(GLOBAL PROPERTY "
        "RULE_LAUNCH_COMPILE ccache)\nadd_library(k k.cu)\n");
  const std::string json =
      Fails("CUDACXX=$PACKAGES/cuda12/bin/nvcc cmake -B b >&2; cushim doctor -p b --json").out;
  EXPECT_THAT(Query(json, "findings/*/id"), HasSubstr("stale-cache-risk"));
  EXPECT_THAT(Query(json, "cache/chain/*"), ::testing::MatchesRegex("/.*/ccache,compiler"));
}

TEST_F(DailyReports, DoctorAndAuditFindAnExtensionsBuild) {
  NameCudnn();
  Write("build/temp.linux-x86_64-cpython-311/build.ninja",
        absl::StrCat("rule compile\n  command = ", env_.Get("GXX"),
                     " -c $in -o $out\nbuild use.o: compile ", Path("use.cpp"), "\n"));
  FailsWith("cannot find cudnn.h", "cushim audit");
  for (const std::string dir : {".", "build/temp.*"})
    EXPECT_THAT(Passes("cushim doctor -p " + dir).out, HasSubstr("1 compile command"));
}

}  // namespace
}  // namespace cushim
