#include "lib/admission/rerun.h"

#include <sys/wait.h>

#include <csignal>
#include <string>

#include "lib/command/invocation.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/os/process_tree.h"
#include "lib/os/supervisor.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class SecondRun : public Sandbox {
 protected:
  Invocation Parse(const Words& command) const {
    return ParseInvocation(command, env_, root()).value();
  }

  bool CountsAsKilled(int wait_status, const std::string& errors = "") const {
    os::Attempt attempt = {.wait_status = wait_status,
                           .output = {os::kStdout, root()},
                           .errors = {os::kStderr, root()}};
    attempt.errors.Add(errors);
    return WasKilled(attempt);
  }
};

TEST_F(SecondRun, OnlyACompileOfOrdinaryFilesIsAdmitted) {
  if (!os::CanSeeProcessTrees()) GTEST_SKIP() << "this kernel does not list a process's children";
  Passes("touch a.c; mkfifo pipe");
  EXPECT_TRUE(CanBeAdmitted(Parse({"gcc", "-c", "a.c"})));
  EXPECT_TRUE(CanBeAdmitted(Parse({"gcc", "a.c", "-o", "program"})));
  EXPECT_FALSE(CanBeAdmitted(Parse({"gcc", "a.o", "-o", "program"})));
  EXPECT_FALSE(CanBeAdmitted(Parse({"gcc", "-E", "a.c"})));
  EXPECT_FALSE(CanBeAdmitted(Parse({"gcc", "-c", "absent.c"})));
  EXPECT_FALSE(CanBeAdmitted(Parse({"gcc", "-c", "a.c", "-o", "pipe"})));
  EXPECT_FALSE(CanBeAdmitted(Parse({"gcc", "-c", "a.c", "-include", "pipe"})));
}

TEST_F(SecondRun, OnlySigkillCountsAsALackOfMemory) {
  EXPECT_TRUE(CountsAsKilled(W_EXITCODE(0, SIGKILL)));
  EXPECT_TRUE(CountsAsKilled(W_EXITCODE(137, 0)));
  EXPECT_FALSE(CountsAsKilled(W_EXITCODE(0, SIGSEGV)));
  EXPECT_FALSE(CountsAsKilled(W_EXITCODE(1, 0)));
}

TEST_F(SecondRun, ADriverMaySayThatItsChildWasKilled) {
  const int failed = W_EXITCODE(1, 0);
  EXPECT_TRUE(CountsAsKilled(failed, "g++: fatal error: Killed signal terminated program cc1\n"));
  EXPECT_TRUE(CountsAsKilled(failed, "Killed\n"));
  EXPECT_FALSE(CountsAsKilled(failed, "a.c:1:1: error: 'Killed' was not declared\n"));
  EXPECT_FALSE(CountsAsKilled(0, "Killed\n"));
}

TEST_F(SecondRun, AnOutputOfAnEarlierBuildIsKept) {
  Passes("touch -d 2020-01-01 a.o; touch -d 2022-01-01 mark; touch a.d");
  RemoveOutputsSince(os::ModifiedTime(Path("mark")),
                     Parse({"gcc", "-c", "a.c", "-o", "a.o", "-MD", "-MF", "a.d"}));
  EXPECT_TRUE(os::Exists(Path("a.o")));
  EXPECT_FALSE(os::Exists(Path("a.d")));
}

}  // namespace
}  // namespace cushim
