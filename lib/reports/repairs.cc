#include "lib/reports/repairs.h"

#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/log.h"
#include "lib/finding/finding.h"
#include "lib/finding/progress.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/repair/dry_runner.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/reports/describe.h"
#include "lib/resolve/resolver.h"
#include "lib/state/repairs.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The build's present steps, by the file that each writes.
std::map<std::string, Step> CurrentSteps(const Build& build, const os::Environment& env) {
  std::vector<Step> steps = GeneratedSteps(build, env).value_or(std::vector<Step>());
  if (steps.empty()) {
    const std::string json =
        os::ReadFile(JoinPath(build.path, "compile_commands.json"), kMaxDatabaseBytes)
            .value_or("[]");
    for (const BuildCommand& command :
         ParseCompilationDatabase(json, build.path).value_or(BuildCommands())) {
      if (absl::StatusOr<Step> step = ParseStep(command); step.ok()) {
        steps.push_back(*std::move(step));
      }
    }
  }
  std::map<std::string, Step> by_output;
  for (Step& step : steps) {
    const absl::StatusOr<Invocation> invocation =
        ParseInvocation(step.command, env, step.directory);
    if (invocation.ok()) {
      by_output[os::RealPath(JoinPath(step.directory, invocation->output))] = std::move(step);
    }
  }
  return by_output;
}

// Drops the items that the present command no longer needs.
void Recheck(Repair& repair, const std::map<std::string, Step>& steps, Resolver& resolver) {
  const auto current = steps.find(os::RealPath(JoinPath(repair.directory, repair.output)));
  if (current == steps.end() && !steps.empty() && absl::StrContains(repair.output, "CMakeFiles/")) {
    return repair.items.clear();
  }
  const Step step =
      current != steps.end() ? current->second : Step{repair.directory, {}, repair.command};
  const absl::StatusOr<Invocation> invocation =
      ParseAndLocate(step.command, resolver.env(), step.directory);
  if (!invocation.ok() || invocation->reads_stdin) return;
  const bool unchanged = IdentityOf(*invocation, resolver.env()) == repair.identity;
  // A link may take minutes, and a setting's additions do not show in a failure.
  const bool by_setting = !repair.items[0].need.came_from_failure();
  if (unchanged && (invocation->links() || by_setting)) return;
  const absl::StatusOr<DryRunOutcome> dry_run =
      RepairInDryRuns(resolver, *invocation, {.most_runs = repair.items.size()});
  if (!dry_run.ok()) return;
  const auto fails_for = [&](const Library* library) {
    return absl::c_any_of(dry_run->failures,
                          [&](const Failure& failure) { return failure.need.library == library; });
  };
  if (!dry_run->succeeded && (dry_run->failures.empty() || fails_for(nullptr))) return;
  std::erase_if(repair.items, [&](const Repair::Item& item) {
    const Library* library = item.need.library;
    const bool planned = absl::c_any_of(
        dry_run->plan.additions, [&](const Addition& a) { return a.need.library == library; });
    // With no install in this shell, the dry_run stops at the first missing header.
    return !planned && !fails_for(library) &&
           (dry_run->succeeded || !dry_run->plan.additions.empty());
  });
}

}  // namespace

absl::StatusOr<Report> ListRepairs(const std::string& path, Caller caller) {
  ASSIGN_OR_RETURN(const Build build, BuildAt(path));
  // The question is whether the command works without help.
  caller.settings.emplace_back("inject=needed");
  ASSIGN_OR_RETURN(const Resolver opened, OpenResolver(caller, build));
  const os::Environment& env = opened.env();
  std::vector<Repair> repairs = LoadAllRepairs(opened.state());
  if (!build.is_cmake) Append(repairs, LoadRepairsBelow(build.path, env));
  std::erase_if(repairs, [](const Repair& repair) { return repair.items.empty(); });
  if (!repairs.empty()) {
    const std::map<std::string, Step> steps = CurrentSteps(build, env);
    ProgressBar bar("checking", repairs.size());
    os::ForEachInParallel(repairs.size(), os::CoreCount(), 1, [&](size_t, size_t i) {
      Resolver resolver(opened.settings(), env,
                        build.is_cmake ? build : Build{repairs[i].directory});
      Recheck(repairs[i], steps, resolver);
      bar.Advance();
    });
  }
  absl::c_sort(repairs, [](const Repair& a, const Repair& b) {
    return std::tie(a.target, a.source) < std::tie(b.target, b.source);
  });
  Report report;
  report.lists["repairs"];
  Words targets;
  for (const Repair& repair : repairs) {
    const std::string& file = repair.source.empty() ? repair.output : repair.source;
    for (const Repair::Item& item : repair.items) {
      AddOnce(targets, repair.target);
      Finding& finding = report.findings.emplace_back(FindingOf(item.need, repair.target));
      finding.severity = Severity::kWarning;
      finding.message = absl::StrCat(TargetPhrase(repair.target), ": ", item.account);
      finding.fix = item.fix;
      finding.file = file;
      report.lists["repairs"].push_back(
          {{"target", repair.target}, {"file", file}, {"added", item.added}, {"fix", item.fix}});
    }
  }
  report.conclusion = targets.empty()
                          ? absl::StrCat("nothing in ", build.path, " depends on a repair")
                          : absl::StrCat(Count(report.findings.size(), "repair"), " in ",
                                         Count(targets.size(), "target"));
  return report;
}

}  // namespace cushim
