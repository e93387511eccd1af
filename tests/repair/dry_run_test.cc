#include "lib/repair/dry_run.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/repair/plan.h"
#include "lib/util/text.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class DryRunWords : public Sandbox {
 protected:
  // The arguments that a stand-in for the compiler receives.
  std::string Received(Words command, bool list_includes) const {
    WriteScript(command[0], "printf '%s ' \"$@\"");
    command[0] = Path(command[0]);
    const Invocation invocation = ParseInvocation(command, env_, root()).value();
    return DryRun(invocation, Plan(), list_includes, env_).value().output;
  }
};

TEST_F(DryRunWords, ACompileIsOnlyPreprocessed) {
  EXPECT_EQ(
      Received({"gcc", "-c", "a.c", "-o", "a.o", "-fmessage-length=9"}, /*list_includes=*/false),
      "-E -w -MD -MF - -o /dev/null -fmax-errors=100 a.c ");
}

TEST_F(DryRunWords, NvccHandsTheOptionsToItsHostCompiler) {
  EXPECT_EQ(Received({"nvcc", "-c", "a.cu"}, /*list_includes=*/true),
            "-E -w -Xcompiler -dI -Xcompiler -fmax-errors=100 a.cu ");
}

TEST_F(DryRunWords, ListingIncludesLeavesOutWhatIsOnlyLinked) {
  EXPECT_EQ(Received({"gcc", "a.c", "b.o"}, /*list_includes=*/true),
            "-E -w -dI -fmax-errors=100 a.c ");
}

TEST(PreprocessedIncludes, AKnownHeaderIsPlacedByTheLineMarkers) {
  const std::vector<IncludeLine> includes =
      KnownIncludes("# 7 \"a.h\" 2\n#include <cudnn_helpers.h>\n#include \"cudnn.h\"\n");
  ASSERT_EQ(includes.size(), 1);
  EXPECT_EQ(includes[0].header, "cudnn.h");
  EXPECT_EQ(includes[0].place, "a.h:8");
}

}  // namespace
}  // namespace cushim
