#include "lib/repair/reasons.h"

#include <gtest/gtest.h>

#include <string>

#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/locate/origin.h"
#include "lib/repair/plan.h"
#include "lib/repair/remedy.h"

namespace cushim {
namespace {

// The two halves differ in every respect, so that a message shows which one it took.
Addition AdditionOfSplitInstall(Need::Kind kind, const std::string& name) {
  return {.need = {&PrimaryLibrary(), kind, name},
          .install = {.library = &PrimaryLibrary(),
                      .headers = {.dir = "/h", .version = "9.1.0"},
                      .binaries = {.file = "/l/libcudnn.so.9", .version = "9"},
                      .origin = FromVariable("CUDNN_INCLUDE_DIR"),
                      .binaries_origin = FromVariable("CUDNN_LIB_DIR")}};
}

TEST(RepairReasons, ANoteDescribesTheHalfThatWasAdded) {
  EXPECT_EQ(SummarizeAddition(AdditionOfSplitInstall(Need::Kind::kHeader, "cudnn.h")),
            "added the include path of cuDNN 9.1.0 (/h, from CUDNN_INCLUDE_DIR)");
  EXPECT_EQ(SummarizeAddition(AdditionOfSplitInstall(Need::Kind::kLinkName, "cudnn")),
            "linked cuDNN 9 (/l, from CUDNN_LIB_DIR)");
  EXPECT_EQ(SummarizeAddition(AdditionOfSplitInstall(Need::Kind::kRunPath, "/l/libcudnn.so")),
            "added a run path to cuDNN 9 (/l, from CUDNN_LIB_DIR)");
}

TEST(RepairReasons, ARepairReadsTheSameForEachFileOfABuild) {
  Addition addition = AdditionOfSplitInstall(Need::Kind::kLinkName, "cudnn");
  addition.before = {"-L/l"};
  addition.install.binaries_origin.is_earlier = true;
  EXPECT_EQ(DescribeAddition(addition),
            "added -L/l (cuDNN 9, from CUDNN_LIB_DIR) because -lcudnn cannot be found");
}

TEST(RepairReasons, AMissingHeaderIsAnErrorOfTheCompile) {
  const Finding finding = FindingOf({&PrimaryLibrary(), Need::Kind::kHeader, "cudnn.h"}, "");
  EXPECT_EQ(finding.message, "the build cannot find cudnn.h");
  EXPECT_EQ(finding.id, FindingId::kMissingHeader);
  EXPECT_EQ(finding.severity, Severity::kError);
  EXPECT_EQ(finding.stage, Stage::kCompile);
}

TEST(RepairReasons, AMissingRunPathIsAWarningOfTheLink) {
  const Finding finding = FindingOf({&PrimaryLibrary(), Need::Kind::kRunPath, "libx.so"}, "app");
  EXPECT_EQ(finding.message, "target app: the loader would not find libx.so");
  EXPECT_EQ(finding.id, FindingId::kMissingLibrary);
  EXPECT_EQ(finding.severity, Severity::kWarning);
  EXPECT_EQ(finding.stage, Stage::kLink);
}

TEST(RepairReasons, TheFixForHalfAnInstallNamesTheOtherHalfsVariable) {
  const Addition link = AdditionOfSplitInstall(Need::Kind::kLinkName, "cudnn");
  EXPECT_EQ(WhyNoRemedy(link.need, {.install = link.install}).fix,
            "install its development package, or set CUDNN_LIBRARY");
  const Addition compile = AdditionOfSplitInstall(Need::Kind::kHeader, "cudnn.h");
  EXPECT_EQ(WhyNoRemedy(compile.need, {.install = compile.install}).fix,
            "install its development package, or set CUDNN_INCLUDE_DIR");
}

}  // namespace
}  // namespace cushim
