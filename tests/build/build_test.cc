#include "lib/build/build.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/cmake/file_api.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/build/outputs.h"
#include "lib/build/route.h"
#include "lib/build/submodules.h"
#include "lib/build/target.h"
#include "lib/reports/audit/database.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

using Builds = Sandbox;

TEST_F(Builds, ItsDirectoryIsFoundFromATargetsAndFromAProbes) {
  Write("b/CMakeCache.txt", "");
  Write("b/CMakeFiles/CMakeScratch/Try/CMakeCache.txt", "");
  for (const char* dir : {"b", "b/sub/dir", "b/CMakeFiles/CMakeScratch/Try"}) {
    EXPECT_EQ(OpenBuild(Path(dir)).path, Path("b"));
  }
  EXPECT_FALSE(OpenBuild(Path("home")).is_cmake);
}

TEST_F(Builds, TheCacheIsReadWithCrlfAndQuotes) {
  Write("cache", "//A:B=comment\r\nA:PATH=/x=y\r\nB='padded '\n");
  EXPECT_THAT(ReadCMakeCache(Path("cache"), [](absl::string_view) { return true; }),
              ElementsAre(std::pair("A", "/x=y"), std::pair("B", "padded ")));
}

TEST(Steps, TheCompilerIsPickedOutOfAShellLine) {
  const CompilerCall call =
      ParseCompilerCall({.directory = "/b",
                         .text = ": && cd sub && ccache /x/cushim a=/y/gcc g++ -c 'a b.c' && :"})
          .value();
  EXPECT_EQ(call.directory, "/b/sub");
  EXPECT_THAT(call.command, ElementsAre("g++", "-c", "a b.c"));
  EXPECT_EQ(RouteOf(call, {}).CacheInFront(), "ccache");
  EXPECT_EQ(
      RouteOf(ParseCompilerCall({.text = "cushim ccache cushim g++"}).value(), {}).CacheInFront(),
      "");
  EXPECT_THAT(ParseCompilerCall({.text = "icpx -o cc a.o"})->command, IsEmpty());
}

Route RouteOfLine(const std::string& line) {
  return RouteOf(ParseCompilerCall({.text = line}).value(), {});
}

TEST(Routes, ACacheWithoutCushimIsNotInFrontOfIt) {
  EXPECT_FALSE(RouteOfLine("ccache g++ -c a.cc").reaches_cushim());
  EXPECT_EQ(RouteOfLine("ccache g++ -c a.cc").CacheInFront(), "");
}

TEST(Routes, OnlyAProgramBehindCushimIsAnUnknownWrapper) {
  EXPECT_EQ(RouteOfLine("cushim timer g++ -c a.cc").UnknownWrapper(), "timer");
  EXPECT_EQ(RouteOfLine("timer cushim g++ -c a.cc").UnknownWrapper(), "");
}

TEST(Routes, CMakesCheckerMayStartCushim) {
  const Route route = RouteOfLine(
      "cmake -E __run_co_compile '--launcher=cushim;cache=off' --cpplint=x -- g++ a.cc");
  EXPECT_EQ(route.way, Route::Way::kLauncher);
}

TEST(Database, BothFormsSurviveARoundTrip) {
  BuildCommands commands = {{"/d", "a \"b\".c", "", "cc 'x'"}, {"/d", "é.c", "o"}};
  commands[1].SetArguments({"cc", "", "a b"});
  const BuildCommands again =
      ParseCompilationDatabase(FormatCompilationDatabase(commands).value(), "/").value();
  EXPECT_EQ(again.at(0).file, commands[0].file);
  EXPECT_THAT(ParseCompilerCall(again.at(0))->command, ElementsAre("cc", "x"));
  EXPECT_THAT(ParseCompilerCall(again.at(1))->command, ElementsAre("cc", "", "a b"));
}

TEST(Database, DeepNestingIsRefusedAtOnce) {
  EXPECT_THAT(
      ParseCompilationDatabase(R"([{"x": )" + std::string(100000, '['), "/").status().message(),
      HasSubstr("limit of 64 levels"));
}

TEST_F(Builds, AMissingReplyIsNoErrorButADamagedOneIsNamed) {
  EXPECT_TRUE(absl::IsNotFound(ReadFileApi(root()).status()));
  Write(".cmake/api/v1/reply/index-1.json", "{\"objects\": [");
  EXPECT_THAT(ReadFileApi(root()).status().message(), HasAll("index-1.json", "line 1"));
}

TEST_F(Builds, NinjaOutputsAreReadThroughEscapesVariablesAndIncludes) {
  Write("b/build.ninja", "gen = out$ dir\ninclude more.ninja\nbuild alias.h: phony\n");
  Write("b/more.ninja", "build first.c $\n    | ${gen}/a$:b.h: make in.txt || order.h\n");
  const BuildOutputs outputs({Path("b")});
  EXPECT_EQ(outputs.TargetFor({Path("b/out dir")}, "a:b.h"), "first.c");
  EXPECT_EQ(outputs.TargetFor({Path("b/other")}, "../out dir/a:b.h"), "first.c");
  EXPECT_EQ(outputs.TargetFor({Path("b")}, "a:b.h"), "");
  EXPECT_EQ(outputs.TargetFor({Path("b")}, "alias.h"), "");
}

TEST_F(Builds, ASubmoduleOfASubmoduleCanBeAbsent) {
  Write("p/.gitmodules", "[submodule \"a\"]\n\tpath = third/a\n\turl = ../a\n");
  Write("p/third/a/.gitmodules", "[submodule \"b\"]\n\tpath = the b\n");
  Write("p/src/CMakeLists.txt", "");
  const std::vector<Submodule> absent = AbsentSubmodules(Path("p/src"));
  ASSERT_EQ(absent.size(), 1);
  EXPECT_EQ(absent[0].dir(), Path("p/third/a/the b"));
}

TEST_F(Builds, AFindCudaStepHasTheLaunchersOfItsScript) {
  Write("b/Makefile", "");
  Write("b/CMakeFiles/TargetDirectories.txt", Path("b/CMakeFiles/t.dir"));
  Write("b/CMakeFiles/t.dir/build.make",
        "\tcmake -D generated_file:STRING=a.o -D generated_cubin_file:STRING=a.txt -P a.cmake\n");
  Write("b/a.cmake",
        "set(source_file \"/s/a b.cu\") # path\nset(format_flag \"-c\")\n"
        "set(CUDA_NVCC_EXECUTABLE \"cushim;ccache;nvcc\")\nset(CUDA_NVCC_FLAGS -G;-w ;; )\n"
        "set(CUDA_NVCC_INCLUDE_DIRS [==[/x;;/y;/x]==])\n");
  const CompilerCall call = GeneratedCalls({Path("b")}, env_).value().at(0);
  EXPECT_THAT(call.launchers, ElementsAre("cushim", "ccache"));
  EXPECT_THAT(call.command, ElementsAre("nvcc", "/s/a b.cu", "-c", "-o", "a.o", "-G", "-w",
                                        "-DNVCC", "-I/x", "-I/y"));
}

TEST(Targets, AnObjectsDirectoryNamesItsTarget) {
  EXPECT_EQ(TargetOfObject("sub/CMakeFiles/my.app.dir/src/a.cc.o"), "my.app");
  EXPECT_EQ(TargetOfObject("libx.so.p/a.cc.o"), "libx.so");
  EXPECT_EQ(TargetOfObject("other/app.dir/a.cc.o"), "");
}

}  // namespace
}  // namespace cushim
