// What a cause is told about the build, from a log or from a command.
#include "lib/explain/context.h"

#include <gtest/gtest.h>

#include "lib/explain/log_facts.h"
#include "lib/explain/log_message.h"
#include "lib/util/text.h"
#include "tests/explain/fake_machine.h"

namespace cushim {
namespace {

class ContextOfCause : public ::testing::Test {
 protected:
  ContextOfCause() {
    machine_.AddNvcc("13.0");
    machine_.AddNvcc("12.4");
  }

  DiagnosisContext OfLog(const LogFacts& log, const LogMessage& message = {}) {
    return {machine_, log, message};
  }

  FakeMachine machine_;
};

TEST_F(ContextOfCause, ALogsOwnToolkitNeedsNoCaveat) {
  DiagnosisContext context = OfLog({.nvcc = "/opt/cuda-12.4/bin/nvcc", .cuda_version = "12.4"});
  EXPECT_EQ(context.nvcc().version, "12.4");
  EXPECT_EQ(context.Caveat(), "");
}

TEST_F(ContextOfCause, AToolkitOfTheSameVersionStandsInForALogs) {
  DiagnosisContext context = OfLog({.nvcc = "/x/bin/nvcc", .cuda_version = "12.4"});
  EXPECT_EQ(context.ToolkitRoot(), "/opt/cuda-12.4");
  EXPECT_EQ(context.Caveat(),
            "not checked: the log's /x/bin/nvcc; a toolkit of the same version stood in for it");
}

TEST_F(ContextOfCause, AnotherVersionAtTheSamePathIsNotALogsToolkit) {
  DiagnosisContext context = OfLog({.nvcc = "/opt/cuda-12.4/bin/nvcc", .cuda_version = "11.8"});
  EXPECT_TRUE(context.ToolkitIsElsewhere());
  EXPECT_EQ(context.ToolkitVersion(), "11.8");
}

TEST_F(ContextOfCause, OnlyAFindingThatRestsOnAGuessedNvccSaysSo) {
  DiagnosisContext context = OfLog({});
  EXPECT_EQ(context.Caveat(), "");
  EXPECT_EQ(context.nvcc().version, "13.0");
  EXPECT_EQ(context.Caveat(), "not checked: whether the log's build used this machine's nvcc");
}

TEST_F(ContextOfCause, TheFailedCommandOverrulesTheRestOfTheLog) {
  DiagnosisContext context = OfLog({.nvcc = "/opt/cuda-13.0/bin/nvcc", .cuda_version = "13.0"},
                                   {.command = "/opt/cuda-12.4/bin/nvcc -c a.cu -o a.o"});
  EXPECT_EQ(context.nvcc().version, "12.4");
}

TEST_F(ContextOfCause, AHostCompilerThatOnlyALogNamesIsNotRun) {
  const ChosenHostCompiler chosen = OfLog({.host_compiler = "/x/g++"}).HostCompilerChoice();
  EXPECT_EQ(chosen.name, "");
  EXPECT_EQ(chosen.origin, "the log's -ccbin /x/g++");
}

TEST_F(ContextOfCause, ALogsCommandLosesItsQuotes) {
  EXPECT_EQ(OfLog({}, {.command = "nvcc \"-DA=1\" 'a.cu'"}).Arguments().words(),
            (Words{"nvcc", "-DA=1", "a.cu"}));
  EXPECT_FALSE(OfLog({}).Arguments().known());
}

}  // namespace
}  // namespace cushim
