// What cushim reads from nvcc's commands and dry runs, without running nvcc.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lib/command/invocation.h"
#include "lib/command/nvcc_steps.h"
#include "lib/command/nvcc_threads.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

using ::testing::ElementsAre;

Invocation ParsedNvccCommand(const Words& command) {
  return ParseInvocation(command, {}, "/", Detail::kFull).value();
}

TEST(NvccDryRun, GivesVariablesStepsAndRemarks) {
  const NvccSteps dry_run = ParseNvccSteps(
      "nvcc warning : old\n"
      "#$ CICC_PATH=/cuda/nvvm/bin\n"
      "#$ \"$CICC_PATH/cicc\" -DA=1 \"a b.ii\"\n"
      "#$ -- Filter Dependencies -- > a.d\n",
      {});
  EXPECT_THAT(dry_run.steps, ElementsAre(Words{"/cuda/nvvm/bin/cicc", "-DA=1", "a b.ii"}));
  EXPECT_EQ(dry_run.depfile, "a.d");
  EXPECT_EQ(dry_run.remarks, "nvcc warning : old\n");
  EXPECT_TRUE(dry_run.is_literal);
}

TEST(NvccDryRun, AStepWithAnyOtherVariableIsNotLiteral) {
  EXPECT_FALSE(ParseNvccSteps("#$ gcc -I$HOME a.c\n", {}).is_literal);
}

TEST(NvccThreadOption, IsTakenFromTheCommandAndBothVariablesInOrder) {
  const os::Environment env({"NVCC_PREPEND_FLAGS=-t2 -O3", "NVCC_APPEND_FLAGS=--threads=0"});
  const ThreadlessCommand result =
      WithoutThreads(ParsedNvccCommand({"nvcc", "--threads", "4", "-c", "a.cu"}), env);
  EXPECT_THAT(result.threads, ElementsAre(2, 4, 0));
  EXPECT_THAT(result.command, ElementsAre("nvcc", "-c", "a.cu"));
  EXPECT_EQ(result.env.Get("NVCC_PREPEND_FLAGS"), " -O3");
}

TEST(NvccThreadOption, AnArchitectureThatIsNamedTwiceCountsOnce) {
  const Invocation nvcc =
      ParsedNvccCommand({"nvcc", "-gencode", "arch=compute_80,code=sm_80",
                         "-gencode=arch=compute_90a,code=sm_90a", "a.cu", "-DARCH=sm_60"});
  EXPECT_EQ(CountArchitectures(nvcc, {}), 2);
}

TEST(NvccHostOptions, AreSplitAtCommasAndThenAtBlanks) {
  EXPECT_THAT(ParsedNvccCommand({"nvcc", "-Xcompiler", "-fPIC -Wall,-O2", "a.cu"}).host_options,
              ElementsAre("-fPIC", "-Wall", "-O2"));
}

TEST(NvccHostOptions, ASysrootAmongThemIsPartOfTheContext) {
  const Invocation nvcc =
      ParsedNvccCommand({"nvcc", "-ccbin", "g++", "-Xcompiler", "--sysroot=/r,-O2", "a.cu"});
  EXPECT_EQ(nvcc.sysroot, "/r");
  EXPECT_THAT(nvcc.context, ElementsAre("-ccbin", "g++", "-Xcompiler", "--sysroot=/r"));
}

}  // namespace
}  // namespace cushim
