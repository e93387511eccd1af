#include "lib/reports/describe.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/status/statusor.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"

namespace cushim {
namespace {

Report ReportOfAnErrorAndAWarning() {
  return {.conclusion = "as it was",
          .findings = {{.id = FindingId::kWrongAtLoad, .severity = Severity::kError},
                       {.id = FindingId::kMixedAtLoad, .severity = Severity::kWarning}}};
}

TEST(ReportWording, ErrorsAndWarningsAreCountedApart) {
  EXPECT_EQ(CountFindings(ReportOfAnErrorAndAWarning().findings), "1 error, 1 warning");
  EXPECT_EQ(CountFindings({}), "no problems found");
}

TEST(ReportWording, OnlyAPathBelowTheSourcesIsShortened) {
  EXPECT_EQ(Shorten("/src/a/b.cu", "/src"), "a/b.cu");
  EXPECT_EQ(Shorten("/src2/b.cu", "/src"), "/src2/b.cu");
  EXPECT_EQ(Shorten("/src", "/src"), "/src");
  EXPECT_EQ(Shorten("/src/b.cu", "/"), "/src/b.cu");
}

TEST(IgnoreOption, AnIgnoredFindingIsLeftOutButCounted) {
  const absl::StatusOr<Report> report =
      WithoutFindings(ReportOfAnErrorAndAWarning(), {"wrong-at-load"});
  ASSERT_TRUE(report.ok());
  ASSERT_EQ(report->findings.size(), 1);
  EXPECT_EQ(report->findings[0].id, FindingId::kMixedAtLoad);
  EXPECT_EQ(report->conclusion, "1 warning, apart from 1 ignored finding");
}

TEST(IgnoreOption, AnIdThatMatchesNothingKeepsTheConclusion) {
  const absl::StatusOr<Report> report =
      WithoutFindings(ReportOfAnErrorAndAWarning(), {"not-found-at-load"});
  ASSERT_TRUE(report.ok());
  EXPECT_EQ(report->conclusion, "as it was");
}

TEST(IgnoreOption, AMistypedIdGetsASuggestion) {
  EXPECT_EQ(WithoutFindings({}, {"wrong-at-lod"}).status().message(),
            "--ignore: there is no finding id wrong-at-lod; did you mean wrong-at-load?");
  EXPECT_EQ(WithoutFindings({}, {"zzzzzzzzzz"}).status().message(),
            "--ignore: there is no finding id zzzzzzzzzz");
}

}  // namespace
}  // namespace cushim
