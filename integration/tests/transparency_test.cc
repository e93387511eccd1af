// What a build sees of the compiler must not change with cushim in between.
#include <string>

#include "absl/strings/str_cat.h"
#include "integration/tests/fixture.h"

namespace cushim {
namespace {

class Transparency : public Integration {
 protected:
  // $FAKE is a compile by a g++ that is this script.
  void Fake(const std::string& body) {
    WriteScript("fake/g++", body);
    env_.Set("FAKE", "cushim cache=off fake/g++ -c plain.cpp");
  }

  // Python tells death by a signal from an exit status, which a shell does not.
  std::string Python(const std::string& program) const {
    Write("drive.py",
          "import os, signal, subprocess, time\nfake = os.environ['FAKE'].split()\n" + program);
    return Passes("python3 drive.py").out;
  }
};

TEST_F(Transparency, StatusAndStreamsAreTheCompilers) {
  Fake("cat; echo to-errors >&2; exit 42");
  const RunResult outcome = Run("echo to-input | $FAKE");
  EXPECT_EQ(outcome.status, 42);
  EXPECT_EQ(outcome.out, "to-input\n");
  EXPECT_EQ(outcome.err, "to-errors\n");
}

TEST_F(Transparency, StreamsThatShareAPipeKeepTheirOrder) {
  Fake("echo 1; echo 2 >&2; echo 3; echo 4 >/dev/stderr");
  EXPECT_EQ(Passes("$FAKE 2>&1 | cat").out, "1\n2\n3\n4\n");
}

TEST_F(Transparency, TheEnvironmentAndDescriptorsAreUnchanged) {
  Fake("env | grep -v ^_= | sort; ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status");
  const std::string around = "trap '' HUP; exec 7</dev/null; ";
  EXPECT_EQ(Passes(around + "$FAKE; :").out, Passes(around + "fake/g++; :").out);
}

TEST_F(Transparency, DeathByASignalIsPassedOn) {
  Fake("echo last words >&2; kill -SEGV $$");
  EXPECT_EQ(
      Python("r = subprocess.run(fake, stderr=subprocess.PIPE)\nprint(r.returncode, r.stderr)"),
      "-11 b'last words\\n'\n");
}

TEST_F(Transparency, ASignalReachesTheCompilerAndStopsFurtherAttempts) {
  NameCudnn();
  Fake(
      "echo 'fatal error: cudnn.h: No such file' >&2; echo run >>runs\n"
      "trap 'exit 9' TERM INT HUP; touch started; for i in {1..300}; do sleep 0.1; done");
  EXPECT_EQ(Python(R"(for s in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
    p = subprocess.Popen(fake + ['-nostdinc'], preexec_fn=lambda: signal.signal(s, signal.SIG_DFL))
    while not os.path.exists('started'): time.sleep(0.01)
    os.remove('started'); p.send_signal(s); print(p.wait()))"),
            "9\n9\n9\n");
  EXPECT_EQ(Read("runs"), "run\nrun\nrun\n");
}

TEST_F(Transparency, TheCompilerDiesWithCushimOnSigkill) {
  Fake("echo $$ >pid.new; mv pid.new pid; exec sleep 60");
  EXPECT_EQ(Python(R"(import select
p = subprocess.Popen(fake)
while not os.path.exists('pid'): time.sleep(0.01)
child = os.pidfd_open(int(open('pid').read()))
p.kill()
print(len(select.select([child], [], [], 30)[0])))"),
            "1\n");
}

TEST_F(Transparency, ADaemonLeftBehindIsNotWaitedFor) {
  Fake("sleep 200 & echo $! >pid");
  Passes("timeout 100 $FAKE; kill $(cat pid)");
}

TEST_F(Transparency, AnIgnoredSigchldDoesNotLoseTheStatus) {
  Fake("exit 3");
  EXPECT_EQ(Python("print(subprocess.run(fake, preexec_fn=lambda: signal.signal(signal.SIGCHLD, "
                   "signal.SIG_IGN)).returncode)"),
            "3\n");
}

TEST_F(Transparency, ATerminalStillGetsColour) {
  Write("warn.cpp", "#warning hello\n");
  const auto on_terminal = [&](const std::string& command) {
    return Passes(absl::StrCat("TERM=xterm script -qec '", command, " -c warn.cpp' /dev/null")).out;
  };
  EXPECT_THAT(on_terminal("g++"), HasSubstr("\x1b["));
  EXPECT_EQ(on_terminal("cushim cache=off g++"), on_terminal("g++"));
  EXPECT_THAT(on_terminal("cushim g++"), HasSubstr("\x1b["));
}

TEST_F(Transparency, MakesJobserverReachesTheCompiler) {
  Write("Makefile", "all:\n\t+cushim g++ -flto=jobserver plain.cpp\n");
  EXPECT_EQ(Passes("make -s -j2").err, "");
}

TEST_F(Transparency, AnObjectCanBeWrittenToStandardOutput) {
  Passes(
      "g++ -c plain.cpp -o /dev/stdout >bare.o; cushim cache=off g++ -c plain.cpp -o /dev/stdout "
      ">shimmed.o; cmp bare.o shimmed.o");
  FailsWith("No space left", "cushim g++ -E plain.cpp >/dev/full");
}

TEST_F(Transparency, PipesAsArgumentsAreNotConsumed) {
  NameCudnn();
  Passes("cushim clang++ @<(echo -c plain.cpp); test -f plain.o");
  EXPECT_THAT(
      Fails(
          "mkfifo pipe.cpp; cat use.cpp >pipe.cpp & timeout 30 cushim cache=off $CLANG -c pipe.cpp")
          .err,
      HasSubstr("'cudnn.h' file not found"));
}

TEST_F(Transparency, ACompilerThatIsNotThereGives127) {
  for (const char* command :
       {"cushim g++-99 -c plain.cpp", "cushim /no/such/g++ -c plain.cpp", "cushim frobnicate"}) {
    const RunResult outcome = Run(command);
    EXPECT_EQ(outcome.status, 127);
    EXPECT_THAT(outcome.err, HasSubstr("cushim: error: cannot run"));
  }
  EXPECT_EQ(Run("touch g++; cushim ./g++ -c plain.cpp").status, 126);
}

TEST_F(Transparency, BadSettingsGiveOneWarningAndTheCommandRunsAsGiven) {
  for (const char* settings : {"cushim inject=sometimes", "cushim injekt=always",
                               "CUSHIM_CONFLICT=maybe cushim", "cushim cache=nonesuch"}) {
    const RunResult outcome =
        Passes(absl::StrCat("rm -f plain.o; ", settings, " g++ -c plain.cpp; test -f plain.o"));
    EXPECT_THAT(outcome.err, HasAll("cushim: warning", "as given"));
    EXPECT_EQ(Occurrences(outcome.err, "\n"), 1);
  }
}

TEST_F(Transparency, WhatIsNoCompileIsRunAsGiven) {
  EXPECT_EQ(Passes("cushim g++ --version").out, Passes("g++ --version").out);
  EXPECT_EQ(Passes("cushim A=1 cmake -E env B=2 sh -c 'echo $A$B'").out, "12\n");
  EXPECT_EQ(Fails("cushim g++ -c plain.cpp -o").err, Fails("g++ -c plain.cpp -o").err);
  NameCudnn();
  EXPECT_THAT(Fails("CUSHIM_DISABLE=1 cushim $GXX -c use.cpp").err, Not(HasSubstr("cushim")));
}

TEST_F(Transparency, TheCommandLineExplainsItself) {
  EXPECT_THAT(Passes("cushim --help").out,
              HasAll("CMAKE_CXX_COMPILER_LAUNCHER", "doctor", "inject="));
  EXPECT_THAT(Passes("cushim --version").out, HasSubstr("cushim 0."));
  for (const char* misuse : {"cushim", "cushim --bogus", "cushim compdb", "cushim explain",
                             "cushim run", "cushim inject=no config"}) {
    EXPECT_EQ(Run(misuse).status, 2) << misuse;
  }
  Write("home/.config/cushim/config", "rpath = false\ninject = always\n");
  EXPECT_THAT(Passes("CUSHIM_INJECT=needed cushim cache=off config").out,
              HasAll("config:1)", "(CUSHIM_INJECT)", "command line", "(default)"));
}

TEST_F(Transparency, TheExecutableIsStatic) {
  EXPECT_THAT(Passes("readelf -d $BUILD/bin/cushim").out, HasSubstr("no dynamic section"));
}

TEST_F(Transparency, ABadSettingIsSilentWhenDisabledOrOnAProbe) {
  env_.Set("CUSHIM_INJECT", "sometimes");
  EXPECT_EQ(Passes("CUSHIM_DISABLE=1 cushim g++ -c plain.cpp").err, "");
  EXPECT_EQ(Passes("cp plain.cpp conftest.cpp; cushim g++ -c conftest.cpp; cushim probes=repair "
                   "g++ -c conftest.cpp")
                .err,
            "");
}

TEST_F(Transparency, AnExecutableWithItsVersionInItsNameIsRecognised) {
  NameCudnn();
  Passes(
      "cp $BUILD/bin/cushim cushim-0.1.0; ./cushim-0.1.0 run -- cmake -S $EXAMPLE -B b; timeout 60 "
      "make -C b");
  EXPECT_THAT(Passes("cushim doctor -p b").out, HasSubstr("cushim is in 3 of 3 compile commands"));
}

}  // namespace
}  // namespace cushim
