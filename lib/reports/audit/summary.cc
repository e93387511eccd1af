#include "lib/reports/audit/summary.h"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/build/outputs.h"
#include "lib/build/submodules.h"
#include "lib/finding/finding.h"
#include "lib/locate/need.h"
#include "lib/reports/audit/obstacle.h"
#include "lib/reports/describe.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr size_t kMostReasonsShown = 8;

std::string CauseName(Obstacle::Kind cause) {
  constexpr const char* kCauseNames[] = {"", "generated", "submodule", "absent", "other"};
  return kCauseNames[static_cast<size_t>(cause)];
}

// The files that cannot be judged, grouped by what to do about them.
class UnjudgedFiles {
 public:
  void Add(const std::string& file, const Obstacle& obstacle) {
    generators_.insert(obstacle.generators.begin(), obstacle.generators.end());
    if (!obstacle.generators.empty()) ++waiting_;
    for (const Submodule& submodule : obstacle.submodules) {
      ++submodules_[{submodule.path, submodule.CheckOutCommand()}];
    }
    if (obstacle.cause == Obstacle::Kind::kAbsent || obstacle.cause == Obstacle::Kind::kOther) {
      by_reason_[obstacle.reason].push_back(file);
    }
  }

  Words generators() const { return {generators_.begin(), generators_.end()}; }

  // Says what to run for the generated files and the submodules, and lists the other reasons.
  void AddHints(const Build& build, Words& hints) const {
    if (waiting_ > 0) {
      hints.push_back(
          absl::StrCat("to generate what is missing for ", Count(waiting_, "file"),
                       ", run: ", BuildSystem::Of(build).BuildTargetsCommand(generators(), build)));
    }
    for (const auto& [submodule, files] : submodules_) {
      hints.push_back(absl::StrCat("the submodule ", submodule.first, " is not checked out; for ",
                                   Count(files, "file"), ", run: ", submodule.second));
    }
    const std::vector<FileGroup> reasons = LargestGroupsFirst(by_reason_);
    size_t more = 0;
    for (size_t i = 0; i < reasons.size(); ++i) {
      const auto& [reason, files] = reasons[i];
      if (i >= kMostReasonsShown) {
        more += files.size();
      } else {
        hints.push_back(absl::StrCat(Count(files.size(), "file"), " cannot be judged, because ",
                                     reason, ": ", ListSome(files)));
      }
    }
    if (more > 0)
      hints.push_back(absl::StrCat(Count(more, "more file"),
                                   " cannot be judged, for other reasons (see --json)"));
  }

 private:
  std::set<std::string> generators_;
  size_t waiting_ = 0;  // How many files lack something that the build generates.
  std::map<std::pair<std::string, std::string>, size_t> submodules_;  // By path and command.
  std::map<std::string, Words> by_reason_;
};

std::string AuditConclusion(int64_t files, int64_t unjudged, size_t unconfirmed,
                            const Findings& findings) {
  if (files == 0) return "there was no compile to judge";
  std::string found = CountFindings(findings);
  if (unjudged > 0 && findings.empty()) found = "no findings so far";
  if (unconfirmed > 0) absl::StrAppend(&found, " (", unconfirmed, " not confirmed)");
  if (unjudged == 0) return absl::StrCat("judged ", Count(files, "file"), ": ", found);
  return absl::StrCat("judged ", files - unjudged, " of ", Count(files, "file"), ": ", found, "; ",
                      unjudged, " cannot be judged yet");
}

}  // namespace

void SummarizeAudit(const Database& database, const std::vector<Verdict>& verdicts,
                    Report& report) {
  const std::string source_dir = database.build.Entry("CMAKE_HOME_DIRECTORY");
  std::vector<Fields>& unjudged = report.lists["unjudged"];
  std::vector<Fields>& unconfirmed = report.lists["unconfirmed"];
  UnjudgedFiles remainder;
  int64_t files = 0;
  int64_t preprocessed = 0;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    const Verdict& verdict = verdicts[i];
    if (verdict.chosen) ++files;
    if (verdict.preprocessed) ++preprocessed;
    if (!verdict.obstacle) continue;
    const Obstacle& obstacle = verdict.obstacle;
    const std::string file = JoinPath(database.commands[i].directory, database.commands[i].file);
    Words submodules;
    for (const Submodule& submodule : obstacle.submodules) submodules.push_back(submodule.dir());
    unjudged.push_back({{"file", file},
                        {"target", verdict.target},
                        {"reason", obstacle.reason},
                        {"cause", CauseName(obstacle.cause)},
                        {"generators", obstacle.generators},
                        {"submodules", submodules}});
    for (const Need& need : verdict.unconfirmed) {
      unconfirmed.push_back({{"file", file}, {"target", verdict.target}, {"header", need.name}});
    }
    remainder.Add(Shorten(file, source_dir), obstacle);
  }
  remainder.AddHints(database.build, report.hints);

  const auto left = static_cast<int64_t>(unjudged.size());
  report.objects["summary"] = {{"files", files},
                               {"judged", files - left},
                               {"preprocessed", preprocessed},
                               {"unjudged", left},
                               {"unconfirmed", static_cast<int64_t>(unconfirmed.size())},
                               {"generators", remainder.generators()}};
  report.conclusion = AuditConclusion(files, left, unconfirmed.size(), report.findings);
}

}  // namespace cushim
