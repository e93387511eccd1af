// Failed configure steps. Each test meets the failure, applies the printed fix and gets past it.
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "integration/tests/fixes.h"
#include "integration/tests/fixture.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

TEST_F(AppliedFixes, AFailedCompilerTestLeadsToItsCause) {
  NEED_PACKAGE("gcc14");
  InstallNewGcc();
  Write("meson.build", "project('p', 'cuda')\n");
  const std::string path = "PATH=$T/new:${N12%/*}:$PATH; unset CUDAFLAGS\n";
  const std::string command = FixIn(Explained("meson setup b", "compile programs", path));
  Passes(path + "nvcc -E k.cu -o k.ii " + FixFor(path + command, "gcc 14 is too new"));
}

TEST_F(AppliedFixes, AnOldToolkitIsReplacedByOneThatTheProjectAccepts) {
  WriteProject("project(p CXX)\nfind_package(CUDAToolkit 13.0 REQUIRED)");
  const std::string path = "PATH=${N12%/*}:$PATH:${N13%/*}\n";
  Passes(path + "cmake -B new " + FixIn(Explained("cmake -B b", "unsuitable version", path)));
}

TEST_F(AppliedFixes, NvToolsExtGivesWayToNvtx3) {
  NEED_PACKAGE("extras");
  if (MachineHas("libnvToolsExt.so*")) GTEST_SKIP() << "needs a machine with no libnvToolsExt";
  // As in the toolkits that have only the header-only version.
  Passes(
      "cp -as $PACKAGES/cuda13 tk; cp --remove-destination $N13{,.profile} tk/bin; cp -r "
      "$PACKAGES/extras/targets/*/include/nvtx3 tk/targets/*/include");
  Write("a.cpp", "#include <nvToolsExt.h>\nint main() { nvtxMarkA(\"\"); }\n");
  WriteProject(
      "project(p CXX)\nfind_package(CUDAToolkit REQUIRED)\nadd_executable(a "
      "a.cpp)\ntarget_link_libraries(a CUDA::nvToolsExt)");
  const std::string path = "PATH=$T/tk/bin:$PATH\n";
  const std::string text = Explained("cmake -B b", "CUDA::nvToolsExt", path);
  Replace("CMakeLists.txt", "CUDA::nvToolsExt", FirstMatch(text, R"(fix: link (\S+))"));
  Replace("a.cpp", "nvToolsExt.h", FirstMatch(text, R"(and include ([\w/.]+))"));
  Passes(path + "cmake b; cmake --build b; b/a");
}

TEST_F(AppliedFixes, NvToolsExtIsTakenFromTheToolkitThatHasIt) {
  NEED_PACKAGE("extras");
  CopyToolkit("tk");
  Passes(
      "for lib in tk/lib tk/targets/*/lib; do cp -s $PACKAGES/extras/targets/*/lib/libnvToolsExt* "
      "$lib; done");
  WriteProject(
      "project(p CXX)\nfind_package(CUDAToolkit REQUIRED)\nadd_executable(a "
      "plain.cpp)\ntarget_link_libraries(a CUDA::nvToolsExt)");
  const std::string path = "PATH=${N13%/*}:$PATH:$T/tk/bin\n";
  Passes(path + "cmake -B new " + FixIn(Explained("cmake -B b", "CUDA::nvToolsExt", path)) +
         "; cmake --build new");
}

TEST_F(AppliedFixes, ALogsMissedLibraryIsFoundUnderRun) {
  WriteProject(
      "project(p CXX)\nfind_path(HEADERS cudnn.h HINTS ENV CUDNN_ROOT PATH_SUFFIXES include "
      "NO_DEFAULT_PATH)\nif(NOT HEADERS)\nmessage(FATAL_ERROR \"Could NOT find CUDNN\")\nendif()");
  NameCudnn();
  Passes(absl::StrReplaceAll(FixIn(Explained("cmake -B b", "Could NOT find")),
                             {{"COMMAND", "cmake -B new"}}));
}

TEST_F(AppliedFixes, ALogsMissedToolkitLibraryIsGivenToCMake) {
  WriteProject(
      "project(p NONE)\nfind_library(CUBLAS_LIBRARY cublas "
      "NO_DEFAULT_PATH)\ninclude(FindPackageHandleStandardArgs)\nfind_package_handle_standard_args("
      "CUBLAS REQUIRED_VARS CUBLAS_LIBRARY)\nif(NOT CUBLAS_FOUND)\nmessage(FATAL_ERROR "
      "stop)\nendif()");
  Passes("cmake -B new " + FixIn(Explained("cmake -B b", "Could NOT find CUBLAS",
                                           "export CUDA_HOME=$PACKAGES/cuda12\n")));
}

TEST_F(AppliedFixes, AnOldCudnnGivesWayToOneThatTheProjectAccepts) {
  Cudnn("cudnn-9", "9.1.0");
  WriteProject(R"cmake(project(p NONE)
    file(STRINGS $ENV{CUDNN_ROOT}/include/cudnn_version.h line REGEX "define CUDNN_MAJOR")
    string(REGEX MATCH "[0-9]+" major ${line})
    include(FindPackageHandleStandardArgs)
    set(CUDNN_FIND_VERSION 9.0)
    set(CUDNN_FIND_REQUIRED ON)
    find_package_handle_standard_args(CUDNN REQUIRED_VARS line VERSION_VAR major))cmake");
  env_.Set("CUDNN_ROOT", Cudnn("cudnn-8", "8.9.7"));
  Passes(absl::StrReplaceAll(FixIn(Explained("cmake -B b", "unsuitable version")),
                             {{"COMMAND", "cmake -B new"}}));
}

TEST_F(AppliedFixes, AToolkitWithoutATargetsLibraryGivesWayToOneWithIt) {
  CopyToolkit("tk");
  Passes("find tk -name 'libcublas*' -prune -exec rm -r {} +");
  WriteProject(
      "project(p CXX)\nset(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF)\nfind_package(CUDAToolkit "
      "REQUIRED)\nadd_executable(a "
      "plain.cpp)\ntarget_link_libraries(a CUDA::cublas)");
  const std::string path = "PATH=$T/tk/bin:$PATH; export CUDA_HOME=$PACKAGES/cuda12\n";
  const std::string text = Explained("cmake -B b", "CUDA::cublas", path);
  EXPECT_THAT(text, HasSubstr("lacks it"));
  Passes(path + "cmake -B new " + FixIn(text));
}

TEST_F(AppliedFixes, AProjectThatNeverLookedForTheToolkitDoes) {
  const std::string target = "\nadd_executable(a plain.cpp)\ntarget_link_libraries(a CUDA::cublas)";
  const std::string path = "PATH=${N12%/*}:$PATH\n";
  WriteProject("project(p CXX)" + target);
  WriteProject("project(p CXX)\n" + FixIn(Explained("cmake -B b", "CUDA::cublas", path)) + target);
  Passes(path + "cmake b");
}

class VanishedLibrary : public AppliedFixes, public ::testing::WithParamInterface<const char*> {};

TEST_P(VanishedLibrary, IsReplacedInTheCache) {
  env_.Set("CMAKE_GENERATOR", GetParam());
  WriteProject(R"cmake(project(p CXX)
    find_library(CUDNN_LIBRARY cudnn HINTS ENV CUDNN_ROOT PATH_SUFFIXES lib NO_DEFAULT_PATH)
    add_executable(a plain.cpp)
    target_link_libraries(a ${CUDNN_LIBRARY}))cmake");
  Passes("CUDNN_ROOT=" + Cudnn("old", "8.9.7") + " cmake -B b; rm -r old");
  env_.Set("CUDNN_ROOT", Cudnn("new", "9.1.0"));
  Write("log", Fails("cmake --build b").all());
  Passes(FixFor("cd b; cushim explain --log ../log", "old/lib/libcudnn.so, which is not there") +
         "; cmake --build b");
}

INSTANTIATE_TEST_SUITE_P(Generators, VanishedLibrary, ::testing::Values("Ninja", "Unix Makefiles"));

class ShortObjectDirectories : public AppliedFixes,
                               public ::testing::WithParamInterface<const char*> {};

TEST_P(ShortObjectDirectories, TheFixesNameTheTarget) {
  NEED_PACKAGE("new-tools");
  NameCudnn();
  env_.Set("CMAKE_GENERATOR", GetParam());
  WriteProject(
      "project(p CXX)\nadd_library(iface INTERFACE)\nadd_executable(first "
      "plain.cpp)\nadd_subdirectory(sub)");
  Write("sub/CMakeLists.txt", "add_executable(mine ../use.cpp)\n");
  const std::string configure =
      "PATH=$PACKAGES/new-tools/bin:$PATH; cmake -DCMAKE_INTERMEDIATE_DIR_STRATEGY=SHORT ";
  const std::string notes =
      Passes(configure + "-B b $HOOK; cmake --build b; test -d b/sub/.o -o -d b/.o").all();
  const Words fixes = AllMatches(notes, R"(((?:find_\w+\(|target_\w+\(mine ).*\)))");
  ASSERT_EQ(fixes.size(), 4) << notes;
  Write("sub/CMakeLists.txt", Read("sub/CMakeLists.txt") + absl::StrJoin(fixes, "\n"));
  EXPECT_THAT(Passes(configure + "-B bare; cmake --build bare; bare/sub/mine").out,
              HasSubstr(kRuns897));
}

INSTANTIATE_TEST_SUITE_P(Generators, ShortObjectDirectories,
                         ::testing::Values("Ninja", "Unix Makefiles"));

TEST_F(SlowAppliedFixes, MesonIsSetUpWithAHostCompiler) {
  NEED_PACKAGE("gcc14");
  InstallNewGcc();
  Write("meson.build", "project('p', 'cuda')\nexecutable('k', 'k.cu')\n");
  const std::string path = "PATH=$T/new:${N12%/*}:$PATH; unset CUDAFLAGS\n";
  FailsWith("compile programs", path + "meson setup b");
  Passes(path + "meson setup good " +
         FixFor(path + "cushim explain --log b/meson-logs/meson-log.txt", "-Dcuda_ccbindir=") +
         "; ninja -C good k.p/k.cu.o");
}

TEST_F(SlowAppliedFixes, MesonChangesItsHostCompiler) {
  NEED_PACKAGE("gcc14");
  InstallNewGcc();
  Write("meson.build", "project('p', 'cuda')\nexecutable('k', 'k.cu')\n");
  const std::string path = "PATH=${N12%/*}:$PATH; unset CUDAFLAGS\n";
  Passes(path + "cushim run -- meson setup b; meson configure -Dcuda_ccbindir=$T/new/g++ b");
  Passes(path + FixFor(path + "cushim run -- ninja -C b", "meson configure -Dcuda_ccbindir=") +
         "; ninja -C b k.p/k.cu.o");
}

TEST_F(SlowAppliedFixes, CMakeIsReconfiguredWithAnotherCudahostcxx) {
  NEED_PACKAGE("gcc14");
  InstallNewGcc();
  WriteScript("host/g++", R"(exec /usr/bin/g++ "$@")");
  WriteProject("project(p CUDA)\nadd_library(k OBJECT k.cu)");
  const std::string set_up = "export CUDACXX=$N12 CUDAFLAGS= CUDAHOSTCXX=$T/host/g++\n";
  // The compiler is upgraded after the configure step.
  Passes(set_up + "cmake -B b $HOOK; cp new/g++ host");
  Passes(set_up + FixFor(set_up + "cmake --build b", "reconfigure: export CUDAHOSTCXX=") +
         "; cmake --build b");
}

TEST_F(SlowAppliedFixes, CMakeIsGivenAnArchitecture) {
  WriteProject("project(p CUDA)\nadd_library(k OBJECT k.cu)");
  const std::string set_up = "export CUDACXX=$N12\n";
  Passes(set_up + "cmake -B new " +
         FixIn(Explained("cmake -B b -DCMAKE_CUDA_ARCHITECTURES=", "CUDA_ARCHITECTURES", set_up)) +
         "; cmake --build new");
}

}  // namespace
}  // namespace cushim
