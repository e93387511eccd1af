// A build with any -j fits into the machine's memory, and nvcc gets the cores that are idle.
#include <unistd.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"
#include "lib/os/files.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

// In its scripts, hog/g++ takes the megabytes that its source names. It then waits for the seconds
// or the file that the source names next, and logs its start and its end.
class Admitted : public Integration {
 protected:
  Admitted() {
    Write("hog/g++", R"(#!/usr/bin/python3
import os, sys, time
source, output = sys.argv[sys.argv.index("-c") + 1], sys.argv[sys.argv.index("-o") + 1]
megabytes, until = open(source).read().split()
def log(line): print(line, file=open(os.environ["T"] + "/log", "a"))
log("start " + source)
print("warning from", source, file=sys.stderr, flush=True)
open(output, "w").write("half")
held = [b"x" * (1 << 20) for _ in range(int(megabytes)) if not time.sleep(0.001)]
while until.isalpha() and os.path.exists(source) and not os.path.exists(until): time.sleep(0.02)
time.sleep(0 if until.isalpha() else float(until))
log("end " + source)
open(output, "w").write("whole")
)");
    Passes("chmod +x hog/g++");
    Write("Makefile",
          "all: $(patsubst %.cc,%.o,$(sort $(wildcard *.cc)))\n%.o: %.cc\n\t@$(L) hog/g++ -c $< -o "
          "$@\n");
    env_.Set("CUSHIM_CACHE", "off");
    // Builds compete only if their room has one size, so this keeps other tests out of the way.
    env_.Set("CUSHIM_MEMORY", absl::StrCat((400 << 20) + getpid() % 1000000));
  }

  void WriteSources(const std::string& prefix, int count, const std::string& text) const {
    for (int i = 0; i < count; ++i) Write(absl::StrCat(prefix, i, ".cc"), text);
  }

  // Shell commands that leave a compile running which fills the room, until the file "go" exists.
  static std::string FillTheRoom(const std::string& prefix = "") {
    return absl::StrCat("echo 300 go >big.c; ", prefix,
                        R"( cushim hog/g++ -c big.c -o big.o 2>/dev/null & big=$!
        trap 'touch go' EXIT; until grep -qs big.c log; do sleep 0.05; done; sleep 1; )");
  }

  std::string Stat(const std::string& pointer) const {
    return Query(Passes("cushim stats --json").out, pointer);
  }
};

TEST_F(Admitted, AFirstBuildThatDiesBareKillsNothing) {
  NEED_NAMESPACES();
  env_.Unset("CUSHIM_MEMORY");
  WriteSources("f", 8, "200 0.3");
  EXPECT_THAT(Fails("small_machine 701 make -j8").err, Not(HasSubstr(" 0 killed")));
  const std::string account = Passes("small_machine 701 cushim run -- make -B -j8 L=cushim").err;
  EXPECT_THAT(account, HasAll(" 0 killed", "to stay within 701 MB", "largest peak 2"));
  EXPECT_NE(Stat("counts/waited_milliseconds"), "0");
}

TEST_F(Admitted, AWrongGuessCostsARestartAndShowsNothingOfIt) {
  WriteSources("f", 3, "1 0");
  Passes("make -j3 L=cushim");
  WriteSources("f", 3, "170 1");
  const std::string messages = Passes("make -B -j3 L=cushim").err;
  EXPECT_EQ(Occurrences(messages, "warning from"), 3) << messages;
  EXPECT_EQ(Passes("cat f?.o").out, "wholewholewhole");
  EXPECT_NE(Stat("counts/restarts"), "0");

  Passes("make -B -j3 L=cushim");
  EXPECT_EQ(Stat("counts/restarts"), "0");
}

TEST_F(Admitted, ACompileThatIsKilledRunsOnceMoreAndThenGivesItsPeak) {
  NEED_NAMESPACES();
  env_.Unset("CUSHIM_MEMORY");
  Write("f.cc", "500 1");
  const std::string messages = Fails("small_machine 202 make L=cushim").err;
  EXPECT_THAT(messages, HasAll("also when it ran alone", "this machine has 202 MB", "2 killed"));
  EXPECT_THAT(messages, ::testing::ContainsRegex("had reached (1[5-9].|2..) MB"));
  EXPECT_EQ(Occurrences(messages, "warning from"), 1);
}

TEST_F(Admitted, ARealCompilerThatIsKilledOnceGoesOn) {
  WriteScript("once/cc1plus", R"sh([[ -e $T/killed ]] || { touch $T/killed; kill -9 $$; }
    exec $(/usr/bin/g++ -print-prog-name=cc1plus) "$@")sh");
  EXPECT_EQ(Passes("cushim $GXX -B once -c plain.cpp; test -s plain.o").err, "");
  FailsWith("Killed", "rm killed; cushim memory=off $GXX -B once -c plain.cpp");
}

TEST_F(Admitted, AHitNeverWaitsAndAMissDoes) {
  const std::string cached = "cushim cache=auto $GXX -c plain.cpp";
  const std::string behind_ccache = "cushim ccache $GXX -c plain.cpp";
  Passes(absl::StrCat(cached, "; ", behind_ccache, "; rm -r ~/.cache/cushim"));
  Passes(absl::StrCat(FillTheRoom(), "timeout 20 ", cached, "; timeout 20 ", behind_ccache,
                      "; echo 'int b;' >>plain.cpp; ", cached, " & ", behind_ccache,
                      " -o other.o & rm plain.o; sleep 1; test ! -e plain.o -a ! -e other.o; touch "
                      "go; wait; test -e plain.o -a -e other.o"));
}

TEST_F(Admitted, ALongWaitIsSaidOnceAndASignalEndsIt) {
  WriteSources("f", 3, "1 0");
  const RunResult result = Passes(FillTheRoom() + R"(
      set -m; make -j3 L=cushim & make=$!
      sleep 6.5; kill -INT -$make; SECONDS=0; wait $make || true; test $SECONDS -le 1)");
  EXPECT_EQ(Occurrences(result.err, "waits for memory"), 1) << result.err;
  EXPECT_THAT(Read("log"), Not(HasSubstr("start f")));
}

TEST_F(Admitted, AKilledLauncherInAnotherNamespaceFreesItsPlace) {
  NEED("unshare -rpf --mount-proc true", "needs user namespaces");
  Write("f.cc", "1 0");
  Passes(FillTheRoom("unshare -rpf --kill-child --mount-proc") + R"(
      make L=cushim & make=$!
      sleep 1; test ! -e f.o; kill -KILL $big; SECONDS=0; wait $make; test $SECONDS -le 3)");
}

TEST_F(Admitted, SmallFilesGoOnBesideALargeOne) {
  Write("a.cc", "250 last");
  WriteSources("f", 20, "1 0");
  Write("Makefile",
        Read("Makefile") + "last: $(patsubst %.cc,%.o,$(wildcard f*.cc))\n\ttouch last\n");
  Passes("make f0.o L=cushim; timeout 60 make -B -j3 f0.o a.o last L=cushim");
}

TEST_F(Admitted, WithAmpleMemoryOrTheSettingOffNothingWaits) {
  WriteSources("f", 6, "1 go");
  for (const char* memory : {"'64 GiB'", "off"}) {
    Passes(absl::StrCat("export CUSHIM_MEMORY=", memory, R"sh(
        rm -f go log; make -B -j6 L=cushim &
        timeout 20 sh -c 'until [ "$(grep -cs start log)" = 6 ]; do sleep 0.05; done'
        touch go; wait $!)sh"));
    EXPECT_EQ(Stat("counts/waited_milliseconds"), "0");
  }
}

TEST_F(Admitted, AWrapperThatRunsCushimAgainDoesNotWaitForItself) {
  WriteScript("outer/g++", R"(exec 2>&1; cushim hog/g++ "$@"; true)");
  Write("f.cc", "1 0");
  Passes("CUSHIM_MEMORY=$((CUSHIM_MEMORY / 4)) timeout 20 cushim outer/g++ -c f.cc -o f.o");
}

TEST_F(Admitted, ThePeakIsThatOfTheWholeTree) {
  Write("f.cc", "100 1");
  WriteScript("two/g++", R"(hog/g++ "$@" & hog/g++ "$@"; wait)");
  Passes("cushim two/g++ -c f.cc -o f.o");
  EXPECT_GT(LeadingNumber(Stat("compiles/*/peak_bytes")), 200 << 20);
}

class NvccThreads : public Integration {
 protected:
  void SetUp() override {
    NEED_PACKAGE("cuda12");
    Write("k.cu", "__global__ void k(int* p) { *p = 1; }\n");
    env_.Set("K",
             "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_80,code=sm_80 -c k.cu");
    env_.Set("CUSHIM_CACHE", "off");
  }

  // What the launcher runs.
  std::string Traced(const std::string& script) const {
    return Passes("export CUSHIM_VERBOSITY=trace; " + script).err;
  }
};

// The launcher sees no other compile and no load in these namespaces.
TEST_F(NvccThreads, IdleCoresGoToTheArchitecturesAndChangeNoOutput) {
  NEED_NAMESPACES();
  NEED("test $(nproc) -ge 2", "needs two cores");
  Write("loadavg", "0 0 0 1/9 9\n");
  Passes("mkdir empty; $NVCC $K -MD -MF bare.d; strip k.o; cp k.o bare.o");
  WriteScript("idle", R"(exec unshare -rm bash -c 'mount --bind loadavg /proc/loadavg
    mkdir -pm 700 /tmp/cushim-jobs-0; mount --bind empty /tmp/cushim-jobs-0; exec "$@"' - "$@")");
  EXPECT_THAT(
      Traced("./idle cushim $NVCC $K -MD -MF k.d; strip k.o; cmp k.o bare.o; cmp k.d bare.d"),
      HasSubstr("--threads 2"));
  for (const char* without : {"cushim threads=off $NVCC $K", "taskset -c 0 cushim $NVCC $K",
                              "cushim $NVCC $K -t1", "cushim $NVCC -arch=sm_80 -c k.cu"})
    EXPECT_THAT(Traced(absl::StrCat("./idle ", without)), Not(HasSubstr("--threads"))) << without;

  Write("k.cu", "__global__ void k() { oops; }\n");
  EXPECT_EQ(Fails("./idle cushim $NVCC $K").err, Fails("$NVCC $K").err);
}

TEST_F(NvccThreads, TheCommandsOwnAreLoweredWhenMemoryIsShort) {
  NEED("test $(nproc) -ge 2", "needs two cores");
  EXPECT_THAT(Traced("cushim memory=64G $NVCC $K --threads 2"), HasSubstr("--threads 2"));
  EXPECT_THAT(Traced("rm -r ~/.cache; cushim memory=301M $NVCC $K --threads 2"),
              Not(HasSubstr("--threads")));
}

TEST_F(NvccThreads, AStoppedAttemptLeavesNoTemporaryFile) {
  NEED("test $(nproc) -ge 2", "needs two cores");
  Passes("cushim memory=64G $NVCC $K -t2");
  Write("k.cu", "#include <thrust/sort.h>\n#include <regex>\n");
  const std::string trace = Traced("cushim memory=431M $NVCC $K -t2");
  EXPECT_EQ(Occurrences(trace, "trace: running"), 2) << trace;
  EXPECT_THAT(os::List(Path("tmp")), IsEmpty());
}

}  // namespace
}  // namespace cushim
