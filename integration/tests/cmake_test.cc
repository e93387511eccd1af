// Real CMake builds, with the launcher variables and with the hook.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"
#include "lib/resolve/resolver.h"

namespace cushim {
namespace {

class CMake : public Integration, public ::testing::WithParamInterface<const char*> {
 protected:
  CMake() { env_.Set("CMAKE_GENERATOR", GetParam()); }

  void Project(const std::string& languages, const std::string& body) const {
    Write("CMakeLists.txt", absl::StrCat("cmake_minimum_required(VERSION 3.21)\nproject(p ",
                                         languages, ")\n", body, "\n"));
  }
};

INSTANTIATE_TEST_SUITE_P(Each, CMake, ::testing::Values("Ninja", "Unix Makefiles"),
                         [](const auto& info) { return info.index == 0 ? "Ninja" : "Makefiles"; });

TEST_P(CMake, OnlyTheCompileThatDroppedTheFlagIsChanged) {
  NameCudnn();
  InstallSpy();
  EXPECT_THAT(Fails("cmake -S $EXAMPLE -B bare; cmake --build bare").all(), HasSubstr(kNoHeader));
  Passes(
      "CXX=$T/spy/g++ cmake -S $EXAMPLE -B b '-DCMAKE_CXX_COMPILER_LAUNCHER=cushim;cache=off'; rm "
      "spy.log");
  const RunResult built = Passes("cmake --build b; b/engine_test");
  EXPECT_THAT(built.all(),
              HasAll(kRuns897, "cushim: engine_test: added the include path of cuDNN 8.9.7"));
  EXPECT_EQ(Occurrences(built.all(), "cushim:"), 2);
  EXPECT_THAT(Passes("grep -e '^-isystem' spy.log | grep -e engine_test.dir | sed 's|.*/||'").out,
              "engine_test.cpp\n");
}

TEST_P(CMake, APlaceGivenOnlyWithDashDIsTakenFromTheCache) {
  Cudnn("given", "8.9.7");
  const std::string configure =
      "cmake -S $EXAMPLE -B b -DCUDNN_INCLUDE_DIR=$T/given/include -DCUDNN_LIB_DIR=$T/given/lib";
  EXPECT_THAT(Fails(configure + "; cmake --build b").all(), HasSubstr(kNoHeader));
  EXPECT_THAT(Passes(configure + " $HOOK; cmake --build b; b/engine_test").all(),
              HasAll(kRuns897, "CMakeCache.txt"));
}

TEST_P(CMake, ALinkIsRepairedByTheLinkerLauncherAndItsRunPathSurvivesInstall) {
  NameCudnn();
  Write("helper.cpp", "int helper() { return 0; }\n");
  Project("CXX", R"(add_library(helper SHARED helper.cpp)
                    add_executable(use use.cpp)
                    target_link_libraries(use helper cudnn)
                    install(TARGETS use))");
  EXPECT_THAT(Fails("cmake -B b -DCMAKE_CXX_COMPILER_LAUNCHER=cushim; cmake --build b").all(),
              HasSubstr("cannot find -lcudnn"));
  Passes(
      "cmake -B b -DCMAKE_CXX_LINKER_LAUNCHER=cushim; cmake --build b; cmake --install b --prefix "
      "$T/installed");
  EXPECT_THAT(Passes("LD_LIBRARY_PATH=$T/b installed/bin/use").out, HasSubstr(kRuns897));
  EXPECT_THAT(Passes("readelf -d installed/bin/use").out,
              HasSubstr(absl::StrCat("[", Path("named/lib]"))));
}

TEST_P(CMake, TheHookCoversCudaCompilesAndLinksAndPassesOtherToolsThrough) {
  NEED_PACKAGE("cuda12");
  NameCudnn();
  Passes("cp use.cpp use.cu; echo '__global__ void k() {}' >k.cu");
  Project("CXX CUDA", R"(set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
                         add_library(k STATIC k.cu)
                         add_executable(use use.cu)
                         target_link_options(use PRIVATE $<HOST_LINK:$ENV{CXXFLAGS}>)
                         target_link_libraries(use k cudnn))");
  env_.Set("CUDACXX", absl::StrCat(env_.Get("PACKAGES"), "/cuda12/bin/nvcc"));
  EXPECT_THAT(Fails("cmake -B b; cmake --build b").all(), HasSubstr(kNoHeader));
  EXPECT_THAT(Fails("cmake -B b -DCMAKE_CUDA_COMPILER_LAUNCHER=cushim; cmake --build b").all(),
              HasSubstr("cannot find -lcudnn"));
  EXPECT_THAT(Passes("cmake -B b $HOOK; cmake --build b; b/use").out, HasSubstr(kRuns897));
  EXPECT_THAT(Run("cushim doctor -p b").out, HasSubstr("cushim is in 2 of 2 compile commands"));
}

TEST_P(CMake, AProjectsOwnCcacheRuleIsCachedUnderTheHookAndExplainedWithoutIt) {
  NameCudnn();
  Project("CXX", R"(set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE ccache)
                    add_library(both OBJECT use.cpp plain.cpp))");
  const std::string rebuild =
      "cmake --build b --clean-first; ccache -z; cmake --build b --clean-first";
  const RunResult behind = Passes("cmake -B b -DCMAKE_CXX_COMPILER_LAUNCHER=cushim\n" + rebuild);
  EXPECT_EQ(Occurrences(behind.all(), "ccache runs in front of cushim"), 1) << behind;
  EXPECT_EQ(CacheCount("direct_cache_hit"), 0);
  EXPECT_THAT(Query(Fails("cushim doctor -p b --json").out, "findings/*/id"),
              HasSubstr("cache-in-front"));
  Passes("cmake -B b $HOOK; touch -d '1 minute ago' *.cpp named/include/*; sleep 1\n" + rebuild);
  EXPECT_EQ(CacheCount("direct_cache_hit"), 2);
}

TEST_P(CMake, TheHookBeatsDirectoryRulesAndAProjectsOwnLauncher) {
  NameCudnn();
  Project("CXX", "set(CMAKE_CXX_COMPILER_LAUNCHER ccache)\nadd_subdirectory(sub)");
  Write(
      "sub/CMakeLists.txt",
      "set_property(DIRECTORY PROPERTY RULE_LAUNCH_COMPILE env)\nadd_executable(use ../use.cpp)\n");
  EXPECT_THAT(Fails("cmake -B b -DCMAKE_CXX_COMPILER_LAUNCHER=cushim; cmake --build b").all(),
              HasSubstr(kNoHeader));
  EXPECT_EQ(Query(Fails("cushim doctor -p b --json").out, "findings/*/id"), "launcher-missing");
  EXPECT_THAT(Passes("cmake -B b $HOOK; cmake --build b; b/sub/use").out, HasSubstr(kRuns897));
  Passes("cushim doctor -p b");
}

TEST_P(CMake, TheHookWorksFromALoneExecutableWithAwkwardPaths) {
  Cudnn("it's `touch ran` here", "8.9.7");
  Project("CXX", "add_executable(use use.cpp)");
  Passes(R"sh(mkdir 'my tools'; cp "$BUILD/bin/cushim" 'my tools'
              hook=$('my tools/cushim' "cudnn=$T/it's \`touch ran\` here" cmake-hook)
              cmake -B b -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES="$hook"; cmake --build b)sh");
  EXPECT_THAT(Passes("b/use; find . -name ran").out, absl::StrCat(kRuns897, "\n"));
  EXPECT_THAT(Passes(R"(cmake -B c $HOOK '-DCUSHIM_SETTINGS=cudnn=/a/$b')").err,
              HasSubstr("cannot carry the \"$\""));
}

TEST_P(CMake, WithNothingNamedALinkGetsTheLibraryThatItsObjectsWereCompiledFor) {
  Cudnn("own", "8.9.7");
  env_.Set("CONDA_PREFIX", Cudnn("conda", "9.1.0"));
  Project("CXX",
          "add_executable(use use.cpp)\ntarget_include_directories(use PRIVATE own/include)");
  FailsWith("cudnnGetVersion", "cmake -B b; cmake --build b");
  EXPECT_THAT(Passes("cmake -B b $HOOK; cmake --build b; b/use").out, HasSubstr(kRuns897));
}

TEST_P(CMake, TheHookWorksAsAProjectIncludeForOlderCMakes) {
  NameCudnn();
  EXPECT_THAT(Passes("cmake -S $EXAMPLE -B b -DCMAKE_PROJECT_INCLUDE=$(cushim cmake-hook); cmake "
                     "--build b; b/engine_test")
                  .out,
              HasSubstr(kRuns897));
}

TEST_P(CMake, ARelativePathIsRefusedWithItsCause) {
  Cudnn("deps", "8.9.7");
  Project("CXX", "add_executable(use use.cpp)");
  EXPECT_THAT(Fails("cmake -B b $HOOK; CUDNN_ROOT=deps cmake --build b").all(),
              HasAll("relative path", "near miss: " + Path("deps")));
  EXPECT_THAT(Passes("CUDNN_ROOT=deps cushim run -- cmake --build b; b/use").out,
              HasSubstr(kRuns897));
}

}  // namespace
}  // namespace cushim
