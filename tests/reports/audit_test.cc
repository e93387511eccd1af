// The parts of `audit` that need no compiler: its filters, and its summary.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/compilation_database.h"
#include "lib/finding/report.h"
#include "lib/reports/audit/database.h"
#include "lib/reports/audit/obstacle.h"
#include "lib/reports/audit/summary.h"
#include "lib/reports/audit/survey.h"
#include "tests/support/sandbox.h"

namespace cushim {
namespace {

class AuditOfThreeFiles : public Sandbox {
 protected:
  AuditOfThreeFiles() {
    for (const char* file : {"src/a.cc", "src2/b.cc", "src/c.cc"})
      database_.commands.push_back({.directory = root(), .file = file});
  }

  // The chosen files, or else the error.
  std::string Chosen(const Filter& filter) const {
    const absl::StatusOr<std::vector<bool>> chosen =
        Choose(filter, database_.commands, {"server", "server", "client"});
    if (!chosen.ok()) return std::string(chosen.status().message());
    std::string files;
    for (size_t i = 0; i < chosen->size(); ++i) {
      if ((*chosen)[i]) files += database_.commands[i].file + ";";
    }
    return files;
  }

  Report Summary() const {
    Report report;
    SummarizeAudit(database_, verdicts_, report);
    return report;
  }

  Database database_;
  std::vector<Verdict> verdicts_ = std::vector<Verdict>(3);
};

TEST_F(AuditOfThreeFiles, APathChoosesWhatIsBelowItAndNotALongerName) {
  EXPECT_EQ(Chosen({.paths = {Path("src")}}), "src/a.cc;src/c.cc;");
}

TEST_F(AuditOfThreeFiles, ATargetAndAPathMustBothMatch) {
  EXPECT_EQ(Chosen({.targets = {"server"}, .paths = {Path("src")}}), "src/a.cc;");
  EXPECT_EQ(Chosen({.targets = {"client"}, .paths = {Path("src2")}}),
            "no file matches both --target and --path");
}

TEST_F(AuditOfThreeFiles, AMistypedTargetGetsASuggestion) {
  EXPECT_EQ(Chosen({.targets = {"servr"}}),
            "no file is compiled for the target servr; did you mean server?");
}

TEST_F(AuditOfThreeFiles, AFileThatIsFilteredOutIsNotCounted) {
  verdicts_[1].chosen = false;
  EXPECT_EQ(Summary().conclusion, "judged 2 files: no problems found");
}

TEST_F(AuditOfThreeFiles, AFileThatCannotBeJudgedIsNotCalledClean) {
  verdicts_[1].obstacle = Obstacle::Other("it does not preprocess");
  const Report report = Summary();
  EXPECT_EQ(report.conclusion, "judged 2 of 3 files: no findings so far; 1 cannot be judged yet");
  EXPECT_THAT(
      report.hints,
      ElementsAre("1 file cannot be judged, because it does not preprocess: " + Path("src2/b.cc")));
}

TEST_F(AuditOfThreeFiles, TheCommonestObstacleComesFirst) {
  verdicts_[0].obstacle = Obstacle::Other("it is rare");
  verdicts_[1].obstacle = Obstacle::Other("it is usual");
  verdicts_[2].obstacle = Obstacle::Other("it is usual");
  EXPECT_THAT(Summary().hints, ElementsAre(HasSubstr("usual"), HasSubstr("rare")));
}

}  // namespace
}  // namespace cushim
