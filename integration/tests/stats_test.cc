// The account that `run` gives, and `cushim stats`.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "integration/tests/fixture.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class StatsReport : public Integration {
 protected:
  StatsReport() {
    Write("h.h", "#define N 1\n");
    for (const char* name : {"a", "b"})
      Write(absl::StrCat(name, ".cpp"), absl::StrCat("#include \"h.h\"\nint ", name, " = N;\n"));
    Write("c.cpp", "int c;\n");
    Write("Makefile", "all: a.o b.o c.o\n");
  }

  std::string Build(const std::string& variables = "") const {
    return Passes("cushim run -- make -B -j2 " + variables).err;
  }
  std::string Get(absl::string_view pointer, const std::string& options = "") const {
    return Query(Passes("cushim stats --json " + options).out, pointer);
  }
};

TEST_F(StatsReport, HitsAndMissesAreCountedAndEachMissHasItsCause) {
  EXPECT_EQ(Build(), "cushim: 3 compiles: 3 missed; see `cushim stats`\n");
  EXPECT_EQ(Get("causes/*/cause"), "no earlier compile is on record");
  EXPECT_THAT(Build(), HasSubstr("3 compiles: 3 from the cache (saved "));

  Write("h.h", "#define N 2\n");
  EXPECT_THAT(Build(), HasAll("1 from the cache", "2 missed"));
  EXPECT_EQ(Get("causes/*/cause"), Path("h.h") + " changed");
  EXPECT_THAT(Get("causes/*/files/*"), HasAll(Path("a.cpp"), Path("b.cpp")));
  Write("c.cpp", "int c = 1;\n");
  Build();
  EXPECT_EQ(Get("causes/*/cause"), "the source file changed");
  Build("CPPFLAGS=-O2");
  EXPECT_EQ(Get("causes/*/cause"), "the command now has -O2");
  Passes("ccache -C");
  Build("CPPFLAGS=-O2");
  EXPECT_EQ(Get("causes/*/cause"), "the cache does not hold its last result");
  Build("CPPFLAGS=-O2 CXX=clang++");
  EXPECT_THAT(Get("causes/*/cause"), HasAll("the compiler is another", "clang"));
  EXPECT_THAT(Build("CPPFLAGS=-save-temps"), HasAll("3 not cached, because", "-save-temps"));
}

TEST_F(StatsReport, MegabytesOfWarningsAreCachedOrAreTheReason) {
  const auto warn = [&](int times) {
    std::string source;
    for (int i = 0; i < times; ++i)
      absl::StrAppend(&source, "#warning w", i, std::string(1000, 'x'), "\n");
    Write("c.cpp", source);
    return Passes("g++ -c c.cpp").err;
  };
  const std::string compile = "cushim run -- g++ -c c.cpp";
  const std::string some = warn(1000);
  ASSERT_GT(some.size(), 1U << 20);
  EXPECT_TRUE(Passes(compile).err.starts_with(some));
  EXPECT_TRUE(Passes(compile).err.starts_with(some + "cushim: 1 compile: 1 from the cache"));

  const std::string too_many = warn(2500);
  ASSERT_GT(too_many.size(), 4U << 20);
  EXPECT_TRUE(Passes(compile).err.starts_with(too_many + "cushim: 1 compile: 1 not cached"));
  EXPECT_EQ(Get("causes/*/cause"), "the compiler prints more than cushim can keep");
}

TEST_F(StatsReport, NewDirectoriesOfPipAreNoCause) {
  const auto build_in = [&](const std::string& name) {
    Passes(absl::StrCat("d=$T/tmp/pip-req-build-", name,
                        "; mkdir $d; cp a.cpp h.h $d; cd $d; cushim run -- $GXX -I$d -c a.cpp"));
  };
  build_in("aaaa1111");
  Write("h.h", "#define N 2\n");
  build_in("bbbb2222");
  EXPECT_EQ(Get("causes/*/cause"), Path("tmp/pip-req-build-bbbb2222/h.h") + " changed");
}

TEST_F(StatsReport, ASecondCheckoutIsToldOfBaseDir) {
  const auto build_in = [&](const std::string& name) {
    Passes(absl::StrCat("d=$T/work/", name,
                        "; mkdir -p $d/build; cp a.cpp h.h $d; cd $d/build; cushim run -- $GXX -g "
                        "-c $d/build/../a.cpp"));
    return Get("causes/*/cause");
  };
  build_in("one");
  EXPECT_THAT(build_in("two"),
              HasAll("compiled in another checkout", "base_dir to " + Path("work")));
  EXPECT_EQ(Get("compiles/*/file"), Path("work/two/a.cpp"));
  env_.Set("CCACHE_BASEDIR", Path("work"));
  EXPECT_THAT(build_in("two"), HasSubstr("base_dir has changed"));
  EXPECT_EQ(build_in("three"), "");
}

TEST_F(StatsReport, ARunWithNoHomeDoesNotHideLaterOnes) {
  Passes("HOME=/dev/null/home cushim run -- g++ -c c.cpp");
  Build();
  EXPECT_EQ(Get("counts/compiles"), "3");
}

TEST_F(StatsReport, EachSourceOfACommandThatAlsoLinksIsCounted) {
  Write("main.cpp", "int main() {}");
  Write("empty.cpp", "");
  EXPECT_THAT(Passes("cushim run -- g++ main.cpp empty.cpp").err,
              HasSubstr("2 not cached, because the command compiles and links in one step"));
  EXPECT_THAT(Passes("cushim run -- true; cushim stats").out, HasSubstr("the build before it"));
}

TEST_F(StatsReport, TheAccountSaysWhatWasSuppliedAndRepairedUnlessQuiet) {
  NameCudnn();
  Write("Makefile", "all: use.o\n");
  const std::string account = Build();
  EXPECT_THAT(account,
              HasAll("supplied cuDNN 8.9.7 (" + Path("named") + ", from CUDNN_INCLUDE_DIR)",
                     "repaired 1 command with cuDNN 8.9.7", "1 compile: "));
  EXPECT_EQ(Passes("cushim verbosity=quiet run -- make -B").err, "");
}

TEST_F(StatsReport, TheLastRunIsReportedAfterItsDirectoryIsGone) {
  Passes(
      "mkdir gone; cp *.cpp h.h Makefile gone; cushim run -- make -C gone; rm -r gone; cushim $GXX "
      "-c c.cpp");
  EXPECT_EQ(Get("counts/compiles"), "3");
  EXPECT_EQ(Get("counts/compiles", "-p ."), "1");
}

TEST_F(StatsReport, ABuildUnderTheHookHasStatsAndATimeline) {
  Write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(p CXX)\nadd_library(l a.cpp b.cpp c.cpp)\n");
  Passes("cmake -B out $HOOK; cmake --build out -j 2; touch a.cpp b.cpp; cmake --build out -j 2");
  EXPECT_EQ(Get("counts/hits", "-p out --trace t.json"), "2");
  EXPECT_EQ(Get("counts/compiles", "-p out"), "2");
  EXPECT_EQ(Query(Read("t.json"), "traceEvents/*/ph"), "X,X");
  EXPECT_GT(LeadingNumber(Get("compiles/*/peak_bytes", "-p out")), 1 << 20);
  FailsWith("none: not a directory", "cushim stats -p none");
}

TEST_F(StatsReport, AMakefileThatRunsNvccByItsPathIsToldHow) {
  NEED_PACKAGE("cuda12");
  Write("k.cu", "__global__ void k() {}\n");
  Write("Makefile", "NVCC = $(CUDA_HOME)/bin/nvcc\nk.o: k.cu\n\t$(NVCC) -c k.cu\n");
  const std::string make =
      "export CUDA_HOME=$PACKAGES/cuda12; PATH=$CUDA_HOME/bin:$PATH; cushim run -- make -B";
  EXPECT_THAT(Passes(make).err, HasAll("1 not cached, because", "make NVCC=nvcc"));
  EXPECT_THAT(Passes(make + " NVCC=nvcc;" + make + " NVCC=nvcc").err,
              HasSubstr("1 from the cache"));
}

TEST_F(StatsReport, OnATerminalAHiddenBuildShowsItsProgressInTheTitle) {
  // The tool ends only when the title has been set.
  WriteScript("pip",
              "make >/dev/null 2>&1; until grep -q 'cushim: 3 compiles' shown; do sleep 0.1; done; "
              "echo done");
  Passes("timeout 60 script -qfc 'cushim run -- ./pip' shown </dev/null");
  EXPECT_THAT(Read("shown"), HasAll("\x1b]2;cushim: 3 compiles: 3 missed\a", "\x1b[23;2t"));
}

}  // namespace
}  // namespace cushim
