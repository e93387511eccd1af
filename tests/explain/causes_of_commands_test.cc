// Causes that depend on a command's options, and on whether it ran here or is only in a log.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/explain/explain.h"
#include "lib/finding/finding.h"
#include "lib/util/text.h"
#include "tests/explain/fake_machine.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class CausesOfCommands : public ::testing::Test {
 protected:
  static constexpr char kNvcc[] = "/opt/cuda-12.4/bin/nvcc";

  CausesOfCommands() { machine_.AddNvcc("12.4"); }

  static Invocation Parse(const Words& command) {
    Invocation invocation = ParseInvocation(command, {}, "/work", Detail::kFull).value();
    invocation.compiler.file = command[0];
    return invocation;
  }

  // The finding has no message if there is no cause.
  Finding CauseOf(const Words& command, absl::string_view errors) {
    return CauseOfFailure(errors, Parse(command), machine_).value_or(Finding());
  }

  Words Predicted(const Words& command) {
    const Invocation invocation = Parse(command);
    Words messages;
    for (const Finding& finding : PredictCauses(&invocation, machine_))
      messages.push_back(finding.message);
    return messages;
  }

  FakeMachine machine_;
};

TEST_F(CausesOfCommands, ARefusedArchitectureIsPredicted) {
  EXPECT_THAT(Predicted({kNvcc, "-arch", "sm_35", "-c", "a.cu"}),
              ElementsAre("this nvcc (CUDA 12.4) cannot build for sm_35; it supports 75 to 80"));
  EXPECT_EQ(Predicted({kNvcc, "-arch", "sm_80", "-c", "a.cu"}), Words());
}

TEST_F(CausesOfCommands, TheFlagsOfTheOtherArchitecturesStay) {
  const Finding cause = CauseOf({kNvcc, "-gencode", "arch=compute_35,code=sm_35",
                                 "-gencode=arch=compute_80,code=compute_80", "-c", "a.cu"},
                                "nvcc fatal   : Unsupported gpu architecture 'compute_35'");
  EXPECT_THAT(cause.fix, HasSubstr("flags: -gencode=arch=compute_80,code=compute_80"));
}

TEST_F(CausesOfCommands, TheLastStandardCounts) {
  EXPECT_THAT(Predicted({kNvcc, "-std=c++23", "-std=c++17", "--std", "c++23", "-c", "a.cu"}),
              ElementsAre("the build's nvcc does not accept C++23 as it is asked for"));
  EXPECT_EQ(Predicted({kNvcc, "-std=c++23", "-std=c++17", "-c", "a.cu"}), Words());
}

TEST_F(CausesOfCommands, TheOptionThatGotNoNumberIsNamed) {
  const std::string error = "nvcc fatal   : 'auto': expected a number";
  EXPECT_EQ(CauseOf({kNvcc, "--threads", "auto", "-c", "a.cu"}, error).message,
            "nvcc got 'auto' as the value of --threads, which takes a number");
  EXPECT_EQ(CauseOf({kNvcc, "-DMODE=automatic", "-c", "a.cu"}, error).message,
            "nvcc got 'auto' as the value of an option that takes a number");
}

TEST_F(CausesOfCommands, ATildeOfItsOwnIsAFaultOnlyWhereNoShellCanHaveExpandedIt) {
  const std::string error = "a.cpp:1:10: fatal error: mine.h: No such file or directory";
  const std::string message = "the search path ~/x starts with a ~ that nothing expands";
  EXPECT_EQ(CauseOf({"g++", "-I", "~/x", "-c", "a.cpp"}, error).message, message);
  EXPECT_THAT(machine_.Say("g++ -I~/x -c a.cpp -o a.o\n" + error), HasSubstr(message));
  EXPECT_EQ(machine_.Say("g++ -I ~/x -c a.cpp -o a.o\n" + error), "");
}

TEST_F(CausesOfCommands, OnlyIsystemOfUsrIncludeItselfIsHarmful) {
  const std::string error =
      "/usr/include/c++/12/cstdlib:75:15: fatal error: stdlib.h: No such file or directory";
  EXPECT_EQ(CauseOf({"g++", "-isystem", "/usr/include", "-c", "a.cpp"}, error).message,
            "-isystem /usr/include keeps the C++ library from finding stdlib.h");
  EXPECT_EQ(CauseOf({"g++", "-isystem", "/usr/include/eigen3", "-c", "a.cpp"}, error).message, "");
}

TEST_F(CausesOfCommands, AMacroThatIsUndefinedAgainTurnsNoOperatorOff) {
  const std::string error =
      "a.cu(3): error: no operator \"+\" matches; operand types are: __half + __half";
  const std::string define = "-D__CUDA_NO_HALF_OPERATORS__";
  EXPECT_THAT(CauseOf({kNvcc, define, "-c", "a.cu"}, error).fix,
              HasSubstr("with: -U__CUDA_NO_HALF_OPERATORS__"));
  EXPECT_EQ(
      CauseOf({kNvcc, define, "-U", "__CUDA_NO_HALF_OPERATORS__", "-c", "a.cu"}, error).message,
      "");
}

TEST_F(CausesOfCommands, AHeaderOfTheTableIsLeftToTheRepairLoop) {
  const std::string error = "a.cpp:1:10: fatal error: cudnn.h: No such file or directory";
  EXPECT_EQ(CauseOf({"g++", "-c", "a.cpp"}, error).message, "");
  EXPECT_THAT(machine_.Say(error), HasSubstr("cudnn.h"));
}

TEST_F(CausesOfCommands, ALinkAsCIsExplainedOnlyIfItHasDeviceCode) {
  const std::string error = "k.o:(.text+0x5): undefined reference to `__gxx_personality_v0'";
  EXPECT_EQ(CauseOf({"gcc", "k.o"}, error).message, "");
  machine_.files["/work/k.o"] = "__cudaRegisterFatBinary";
  EXPECT_THAT(CauseOf({"gcc", "k.o"}, error).evidence, ElementsAre("k.o is linked by gcc"));
}

TEST_F(CausesOfCommands, ToolkitsThatDisagreeAreAFaultOfTheSetUpAndNotOfACommand) {
  machine_.AddNvcc("13.0");
  machine_.nvccs[0].named_by = {"PATH"};
  machine_.nvccs[1].named_by = {"CUDA_HOME"};
  const Findings findings = PredictCauses(/*invocation=*/nullptr, machine_);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].message, "the tools are set to use different CUDA toolkits");
  EXPECT_EQ(Predicted({kNvcc, "-c", "a.cu"}), Words());
}

}  // namespace
}  // namespace cushim
