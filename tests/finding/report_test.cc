#include "lib/finding/report.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

TEST(Json, FindingsAreAlwaysThereAndEmptyFieldsAreNot) {
  EXPECT_EQ(FormatJson({}), "{\n  \"schema\": 1,\n  \"findings\": []\n}\n");
  const std::string json =
      FormatJson({.findings = {{.id = FindingId::kMixedInstall, .message = "\"\n\xFF"}}});
  EXPECT_THAT(json, AllOf(HasSubstr("\"\\\"\\n\uFFFD\""), Not(HasSubstr("target"))));
}

TEST(Text, FindingsThatDifferOnlyInTheirFileAreShownOnce) {
  Report report;
  for (const char* file : {"a", "b", "c", "d", "e"}) {
    report.findings.push_back({.severity = Severity::kError,
                               .message = "x",
                               .fix = "y",
                               .place = {.include_chain = {absl::StrCat(file, ":1"), "h:2"}}});
  }
  EXPECT_EQ(FormatText(report, false),
            "error: x\n  a:1 -> h:2\n  b:1 -> h:2\n  c:1 -> h:2\n  and 2 more files (see --json)\n "
            " fix: y\n");
}

TEST(Text, APathCannotStartALineOrDriveTheTerminal) {
  EXPECT_EQ(LauncherLines({.message = "a\nb\x1b[2J", .fix = "c"}),
            "cushim: warning: a\\nb\\x1b[2J\ncushim:   fix: c\n");
}

}  // namespace
}  // namespace cushim
