#include "lib/build/build.h"

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/command/compiler.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/launch/cache_order.h"
#include "lib/repair/dry_runner.h"
#include "lib/repair/view_store.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/setup/hook.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

struct Coverage {
  int64_t total = 0;
  int64_t covered = 0;
  Words uncovered_targets;

  std::string Line(absl::string_view kind) const {
    return absl::StrCat("cushim is in ", covered, " of ",
                        Count(total, absl::StrCat(kind, " command")));
  }
};

}  // namespace

absl::Status ExamineBuild(Resolver& resolver, Report& report) {
  const Build& build = resolver.build();
  const absl::StatusOr<std::vector<Step>> steps = GeneratedSteps(build, resolver.env());
  if (absl::IsNotFound(steps.status())) {
    report.hints.push_back(
        absl::StrCat("the build's commands were not checked: ", steps.status().message()));
    return absl::OkStatus();
  }
  if (!steps.ok()) return steps.status();
  Coverage compiles;
  Coverage links;
  std::set<std::pair<std::string, Mode>> examined;
  for (const Step& step : *steps) {
    absl::StatusOr<Invocation> invocation =
        ParseInvocation(step.command, resolver.env(), step.directory);
    if (!invocation.ok() || invocation->mode == Mode::kOther) continue;
    const std::string target = TargetOf(*invocation);
    Coverage& coverage = invocation->links() ? links : compiles;
    ++coverage.total;
    if (GoesThroughCushim(step)) {
      ++coverage.covered;
    } else {
      AddOnce(coverage.uncovered_targets, target);
    }
    if (const std::string cache = CacheInFront(step); !cache.empty()) {
      AddOnce(report.findings, CacheInFrontFinding(cache));
    }
    if (!examined.emplace(absl::StrCat(target, " ", step.command[0]), invocation->mode).second)
      continue;
    Locate(invocation->compiler, resolver.env(), step.directory);
    ASSIGN_OR_RETURN(const DryRunOutcome conflicts,
                     RepairInDryRuns(resolver, *invocation, {ViewStore::Lifetime::kUnused, 0}));
    for (const Finding& finding : conflicts.findings) {
      if (!absl::c_any_of(report.findings,
                          [&](const Finding& other) { return other.message == finding.message; })) {
        report.findings.push_back(finding);
      }
    }
  }
  report.sections.push_back(
      {absl::StrCat("Build ", build.path), {compiles.Line("compile"), links.Line("link")}});
  report.objects["build"] = {{"directory", build.path},
                             {"compiles", compiles.total},
                             {"compiles_covered", compiles.covered},
                             {"links", links.total},
                             {"links_covered", links.covered}};
  ExamineCaching(*steps, resolver, report);
  if (compiles.covered < compiles.total) {
    report.findings.push_back(
        {.id = FindingId::kLauncherMissing,
         .message = absl::StrCat("cushim is not in the compile commands of ",
                                 ListSome(compiles.uncovered_targets)),
         .evidence = {"a project's own launcher replaces yours, whatever CMakeCache.txt says"},
         .fix = HookCommand(build.path)});
  } else if (links.covered < links.total) {
    report.hints.push_back(absl::StrCat(
        "the links of ", ListSome(links.uncovered_targets),
        " are neither repaired nor checked; to cover them: ", HookCommand(build.path)));
  }
  return absl::OkStatus();
}

}  // namespace cushim
