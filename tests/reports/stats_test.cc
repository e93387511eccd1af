#include "lib/reports/stats/stats.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "lib/finding/report.h"
#include "lib/state/compile_log.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class StatsReport : public Sandbox {
 protected:
  void LogMiss(const std::string& build, const std::string& dir, const std::string& source,
               const std::string& cause = "it is new") {
    Write(dir + "/" + source, "");
    LogCompile({.build = build,
                .directory = Path(dir),
                .source = source,
                .result = LoggedCompile::Result::kMiss,
                .cause = cause},
               env_);
  }

  std::string Text(const std::string& dir = "") {
    const absl::StatusOr<Report> report = Stats(dir, /*trace_file=*/"", {.env = env_});
    if (!report.ok()) return std::string(report.status().message());
    return FormatText(*report, /*colour=*/false);
  }
};

TEST_F(StatsReport, OnlyTheLastBuildIsShown) {
  LogMiss("make:1", "b", "old.cu");
  LogMiss("make:2", "b", "new.cu");
  EXPECT_THAT(Text(), AllOf(HasSubstr("new.cu"), Not(HasSubstr("old.cu"))));
}

TEST_F(StatsReport, ACompileTypedByHandHidesTheBuildOnlyInANamedDirectory) {
  LogMiss("make:1", "b", "built.cu");
  LogMiss("shell:1", "b", "typed.cu");
  EXPECT_THAT(Text(), AllOf(HasSubstr("built.cu"), Not(HasSubstr("typed.cu"))));
  EXPECT_THAT(Text(Path("b")), AllOf(HasSubstr("typed.cu"), Not(HasSubstr("built.cu"))));
}

TEST_F(StatsReport, ADirectoryWithoutCompilesSaysSo) {
  LogMiss("make:1", "b2", "a.cu");
  Write("b/Makefile", "");
  EXPECT_THAT(Text(Path("b")), HasSubstr("no compile is on record in " + Path("b")));
}

TEST_F(StatsReport, CausesPastTheTwentiethAreOnlyCounted) {
  for (int i = 0; i < 20; ++i) LogMiss("make:1", "b", "a.cu", absl::StrCat("of cause ", i));
  EXPECT_THAT(Text(), Not(HasSubstr("more cause")));
  LogMiss("make:1", "b", "a.cu", "of another");
  EXPECT_THAT(Text(), HasSubstr("and 1 more cause, which --json lists"));
}

}  // namespace
}  // namespace cushim
