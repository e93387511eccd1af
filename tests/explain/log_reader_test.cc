// Finding the failure in a log, before any cause is named.
#include "lib/explain/log_reader.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/finding/finding.h"
#include "lib/util/text.h"
#include "tests/explain/fake_machine.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

Words Summaries(absl::string_view log) {
  Words lines;
  for (const Finding& finding : FakeMachine().Explain(log)) {
    lines.push_back(absl::StrCat(finding.place.target, ": ", finding.library, " ",
                                 absl::StrJoin(finding.place.include_chain, " ")));
  }
  return lines;
}

std::string MainError(absl::string_view text) {
  const Log log = ReadLog(text);
  return log.main_error() != nullptr ? log.main_error()->heading : "";
}

TEST(Log, InterleavedJobsKeepTheirOwnChainsAndTargets) {
  EXPECT_THAT(Summaries(R"([ 10%] Building CXX object CMakeFiles/one.dir/a.cpp.o
[ 20%] Building CXX object CMakeFiles/two.dir/b.cpp.o
In file included from /src/inner.h:2,
[ 30%] Building CXX object CMakeFiles/three.dir/c.cpp.o
                 from /src/a.cpp:1:
/src/c.cpp:9:1: warning: unused
In file included from /src/b.cpp:5:
In file included from /src/my dir/x.h:6:
/src/y.h:7:10: fatal error: 'nccl.h' file not found
/src/wrapper.h:3:10: fatal error: cudnn.h: No such file or directory
make[2]: *** [CMakeFiles/one.dir/build.make:76: CMakeFiles/one.dir/a.cpp.o] Error 1)"),
              ElementsAre("one: cudnn /src/a.cpp:1 /src/inner.h:2 /src/wrapper.h:3",
                          "two: nccl /src/b.cpp:5 /src/my dir/x.h:6 /src/y.h:7"));
}

TEST(Log, ALinksManySymbolsAreOneFailure) {
  EXPECT_THAT(Summaries(R"(  FAILED: bin/app
  : && c++ CMakeFiles/app.dir/a.o -o bin/app && :
  /src/a.cpp:4: undefined reference to `cudnnCreate'
  a.cpp:(.text+0x5): undefined reference to `cudnnDestroy'
  [2/3] Linking CXX shared library libb.so
  /usr/bin/ld: cannot find -lnccl: No such file or directory
  make[2]: *** [CMakeFiles/b.dir/build.make:9: libb.so] Error 1)"),
              ElementsAre("b: nccl ", "app: cudnn "));
}

TEST(Log, VariablesAndColourCodesWithoutTheirEscapeAreRead) {
  const Log log = ReadLog(
      "cmake -DCUDNN_ROOT:PATH=/a -DOTHER_DIR=/b\n  CUDNN_LIB_DIR: /c\n"
      "[01m[Ka.cpp:1:10:[m[K [01;31m[Kfatal error: [m[Kcudnn.h: No such file\n");
  EXPECT_THAT(log.facts.variables,
              ElementsAre(std::pair("CUDNN_LIB_DIR", "/c"), std::pair("CUDNN_ROOT", "/a")));
  EXPECT_EQ(log.errors.at(0).source(), "a.cpp");
}

TEST(Log, AWrappedMessageIsReadBehindAnyPrefix) {
  const Words lines = {"-- The CXX compiler identification is GNU 12.2.0",
                       "CMake Error at CMakeLists.txt:5 (target_link_libraries):",
                       "  Target \"a\" links to:",
                       "",
                       "    CUDA::cublas",
                       "",
                       "  but the target was not",
                       "  found.",
                       "",
                       "",
                       "-- Configuring incomplete, errors occurred!"};
  for (const char* prefix :
       {"", "> ", "DEBUG ", "web-1  | ", "#12 3%d.56 ", "[2026-01-02T03:04:0%d.678Z] ",
        "12:00:0%d  ", "build (linux, fail-fast)\tRun /usr/bin/cmake\t2026-01-02T03:04:05.%dZ ",
        "2026-01-02T03:04:05.%dZ 01O ", "      \u2502 ", "(node%d, pid=77) "}) {
    std::string log;
    int number = 7;
    for (const std::string& line : lines)
      absl::StrAppend(&log, absl::StrReplaceAll(prefix, {{"%d", absl::StrCat(++number)}}), line,
                      "\r\n");
    EXPECT_THAT(FakeMachine().Say(log), HasSubstr("no target CUDA::cublas")) << log;
  }
}

TEST(Log, AnErrorThatTheBuildGotPastIsNoFailure) {
  const std::string error = "a.cpp:1:10: fatal error: cudnn.h: No such file or directory\n";
  for (const std::string& log :
       {error + "-- Configuring done\n", error + "make: [Makefile:2: probe] Error 1 (ignored)\n",
        error + "make: *** [Makefile:2: a.o] Error 1\nSuccessfully installed p-1.0\n",
        "[1/2] Running a check\n" + error + "[2/2] Linking CXX executable a\n",
        "Running compile:\n" + error + "Has header \"x\" : YES\n",
        "configure:12: checking for x\n" + error + "configure:15: result: no\n",
        "  kind: \"try_compile-v1\"\n" + error +
            "  ninja: build stopped: subcommand failed.\n  exitCode: 1\n",
        "Compiling the CUDA compiler identification source file \"a.cu\" failed.\n" + error +
            "Compiling the CUDA compiler identification source file \"a.cu\" succeeded.\n"}) {
    EXPECT_THAT(ReadLog(log).errors, IsEmpty()) << log;
  }
}

TEST(Log, AFailedTestOfTheCompilerIsAFailureIfNothingFollows) {
  EXPECT_THAT(
      FakeMachine().Say(
          "kind: \"message-v1\"\nmessage: |\n  Compiling the CUDA compiler identification source "
          "file \"a.cu\" failed.\n  nvcc fatal   : Unsupported gpu architecture 'compute_30'\n"),
      HasSubstr("sm_30"));
}

TEST(Log, PipNamesWhatItBuiltBeforeWhatItCouldNot) {
  EXPECT_THAT(
      FakeMachine().Say("nvcc fatal   : Unsupported gpu architecture 'compute_30'\nERROR: Failed "
                        "building wheel for a\nSuccessfully built b\nFailed to build a\n"),
      HasSubstr("sm_30"));
}

TEST(Log, AWarningIsNoFailure) {
  EXPECT_EQ(FakeMachine().Say("WARNING: libcudart.so: cannot open shared object file\nloaded "
                              "/opt/cuda/lib/libcudart.so.12\n"),
            "");
}

TEST(Log, OnlyTheStepThatFailedIsExplained) {
  const std::string log =
      "/bin/sh: 1: nvcc: not found\ng++ -c a.cpp -o a.o\na.cpp:1:1: error: expected ';'\nmake: *** "
      "[Makefile:2: a.o] Error 1\n";
  EXPECT_EQ(FakeMachine().Say(log), "");
  EXPECT_EQ(MainError(log), "a.cpp:1:1: error: expected ';'");
}

TEST(Log, AMissCountsOnlyIfTheErrorFollowsFromIt) {
  const std::string miss = "-- Could NOT find CUDNN (missing: CUDNN_LIBRARY)\n";
  EXPECT_NE(FakeMachine().Say(miss + "CMake Error at a.cmake:1 (message):\n  stop\n"), "");
  EXPECT_EQ(
      FakeMachine().Say(miss + "CMake Error at a.cmake:1 (message):\n  Could NOT find ZLIB\n"), "");
  EXPECT_EQ(FakeMachine().Say(miss + "-- Found Git\nCMake Error at a.cmake:1 (message):\n  stop\n"),
            "");
  EXPECT_EQ(ReadLog(miss + "-- Configuring done\n").misses.size(), 1);
}

TEST(Log, AnErrorThatAFrameworkLogsAndSurvivesIsNoFailure) {
  const std::string logged =
      "E0000 00:00:1 cuda_platform.cc:51] failed call to cuInit: CUDA_ERROR_NO_DEVICE\n";
  for (const char* end : {"=== 12 passed in 3.1s ===", "Successfully installed a-1.0",
                          "FileNotFoundError: [Errno 2] No such file or directory: 'data.csv'"})
    EXPECT_EQ(FakeMachine().Say(logged + end), "") << end;
  for (const char* end : {"=== 1 failed, 12 passed in 3.1s ===", "RuntimeError: no GPU"})
    EXPECT_THAT(FakeMachine().Say(logged + end), HasSubstr("sees no GPU")) << end;
}

TEST(Log, APrefixMayLookLikeALevel) {
  for (const std::string prefix : {"[ERROR] ", "  cargo:warning="}) {
    EXPECT_THAT(
        FakeMachine().Say(prefix + "CMake Error at a.cmake:2 (message):\n" + prefix +
                          "  Could NOT find CUDAToolkit: Found unsuitable version \"11.5\", but\n" +
                          prefix + "  required is at least \"12.0\" (found /usr/include)\n"),
        HasSubstr("older"))
        << prefix;
  }
}

TEST(Log, AnUnknownFailureShowsTheLineOfTheFailedStep) {
  EXPECT_EQ(MainError("HTTP Error 404: Not Found\nFAILED: a.h\npython gen.py\nbad template\nninja: "
                      "build stopped: x"),
            "bad template");
  EXPECT_EQ(MainError("urllib.error.HTTPError: HTTP Error 404: Not Found\n[1/2] Generating "
                      "a.h\nFAILED: a.h\npython gen.py -o a.h\nthe schema is broken\nninja: build "
                      "stopped: subcommand failed.\n"),
            "the schema is broken");
  EXPECT_EQ(
      MainError(
          "a.cpp:1:1: warning: unused\na.cpp:2:3: error: expected ';'\nb.cpp:4:5: error: later"),
      "a.cpp:2:3: error: expected ';'");
  for (const char* line : {"nvcc error   : 'cicc' died due to signal 11", "#error \"too old\"",
                           "a.o: relocation truncated to fit: R_X86_64_PC32 against `.bss'"})
    EXPECT_EQ(MainError(line), line);
}

TEST(Log, QuotedSourceIsNoMessage) {
  for (const char* quote : {"    4 |   puts(\"no kernel image is available\") + x;\n      |   ^\n",
                            "  puts(\"no kernel image is available\") + x;\n  ^\n"}) {
    EXPECT_EQ(FakeMachine().Say(absl::StrCat("a.cu:4:3: error: 'x' was not declared\n", quote,
                                             "1 error generated.\n")),
              "")
        << quote;
  }
}

using LogFiles = Sandbox;

TEST_F(LogFiles, GzipIsReadAndUtf16IsNamed) {
  Passes("echo 'sh: 1: cicc: not found' >log; iconv -t UTF-16 log >wide; gzip log");
  EXPECT_EQ(ReadLogFile(Path("log.gz")).value().errors.size(), 1);
  EXPECT_THAT(ReadLogFile(Path("wide")).status().message(), HasAll("wide", "UTF-16"));
}

}  // namespace
}  // namespace cushim
