#include "lib/reports/repairs/repairs.h"

#include <map>
#include <optional>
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
#include "lib/explain/causes/dropped.h"
#include "lib/finding/finding.h"
#include "lib/finding/progress.h"
#include "lib/locate/exported.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/reports/describe.h"
#include "lib/reports/dry_runner.h"
#include "lib/reports/repairs/still_supplied.h"
#include "lib/resolve/resolver.h"
#include "lib/state/compile_log.h"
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

// Empty if the build no longer makes that output.
std::optional<Step> CurrentStep(const Repair& repair, const std::map<std::string, Step>& steps) {
  const auto current = steps.find(os::RealPath(JoinPath(repair.directory, repair.output)));
  if (current != steps.end()) return current->second;
  if (!steps.empty() && absl::StrContains(repair.output, "CMakeFiles/")) return std::nullopt;
  return Step{repair.directory, {}, repair.command};
}

// Drops the items that the present command no longer needs.
void RecheckAdditions(Repair& repair, const Step& step, Resolver& resolver) {
  if (repair.items.empty()) return;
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
                          [&](const NeedSite& failure) { return failure.need.library == library; });
  };
  if (!dry_run->succeeded && (dry_run->failures.empty() || fails_for(nullptr))) return;
  std::erase_if(repair.items, [&](const Repair::Item& item) {
    const Library* library = item.need.library;
    const bool planned = absl::c_any_of(
        dry_run->plan.additions, [&](const Addition& a) { return a.need.library == library; });
    // With no install in this shell, the dry run stops at the first missing header.
    const bool got_far_enough = dry_run->succeeded || !dry_run->plan.additions.empty();
    return got_far_enough && !planned && !fails_for(library);
  });
}

void Recheck(Repair& repair, const std::optional<Step>& step, const SupplyChecker& checker,
             Resolver& resolver) {
  if (repair.command.empty()) return;
  if (!step) return repair.items.clear();
  const absl::StatusOr<Invocation> invocation =
      ParseInvocation(step->command, resolver.env(), step->directory);
  std::vector<Repair::Item> supplied;
  for (Repair::Item& item : repair.items) {
    if (item.supplied_path.empty() || !invocation.ok()) continue;
    checker.Describe(item, *invocation);
    if (checker.DependsOnRun(item, *step)) supplied.push_back(item);
  }
  std::erase_if(repair.items, [](const Repair::Item& item) { return !item.supplied_path.empty(); });
  RecheckAdditions(repair, *step, resolver);
  Append(repair.items, supplied);
}

// Those of ExternalProject and of pip, and the build directories of a source tree.
Words CMakeBuildsBelow(const std::string& dir) {
  Words builds;
  for (const char* below : {"*", "*/*", "*/*/*", "*/*/*/*"}) {
    for (const std::string& cache : os::Glob(dir, absl::StrCat(below, "/CMakeCache.txt")))
      AddOnce(builds, os::RealPath(Dirname(cache)));
  }
  std::erase_if(builds,
                [&](const std::string& build) { return build == dir || !IsWithin(build, dir); });
  return builds;
}

Words FailedCompilesIn(const std::string& dir, const os::Environment& env) {
  std::map<std::string, bool> has_failed;
  for (const LoggedCompile& compile : LoadCompileLog(env)) {
    if (IsWithin(compile.directory, dir))
      has_failed[Tidy(JoinPath(compile.directory, compile.source))] =
          compile.result == LoggedCompile::Result::kFailed;
  }
  Words files;
  for (const auto& [file, failed] : has_failed) {
    if (failed && os::IsFile(file)) files.push_back(file);
  }
  return files;
}

// Adds those that `build` still needs, and counts its commands that have yet to run.
absl::Status AddRepairs(const Build& build, Caller caller, std::vector<Repair>& all,
                        size_t& unbuilt) {
  // The question is whether the command works without help.
  caller.settings.emplace_back("inject=needed");
  ASSIGN_OR_RETURN(const Resolver opened, OpenResolver(caller, build));
  const os::Environment& env = opened.env();
  std::vector<Repair> repairs = LoadAllRepairs(opened.state());
  if (!build.is_cmake) Append(repairs, LoadRepairsBelow(build.path, env));
  std::erase_if(repairs, [](const Repair& repair) { return repair.items.empty(); });
  const std::map<std::string, Step> steps = CurrentSteps(build, env);
  unbuilt += absl::c_count_if(steps, [](const auto& step) { return !os::Exists(step.first); });
  if (repairs.empty() && !(build.is_cmake && env.IsSet(kInstallsVariable))) return absl::OkStatus();
  const SupplyChecker checker(build, env);
  ProgressBar bar("checking", repairs.size());
  os::ForEachInParallel(repairs.size(), os::CoreCount(), 1, [&](size_t, size_t i) {
    Resolver resolver(opened.settings(), env, build.is_cmake ? build : Build{repairs[i].directory});
    Recheck(repairs[i], CurrentStep(repairs[i], steps), checker, resolver);
    bar.Advance();
  });
  Append(all, repairs);
  all.push_back({.directory = build.path, .items = checker.NeededEntries(repairs)});
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Report> ListRepairs(const std::string& path, const Caller& caller) {
  ASSIGN_OR_RETURN(const Build build, BuildAt(path));
  std::vector<Repair> repairs;
  size_t unbuilt = 0;
  RETURN_IF_ERROR(AddRepairs(build, caller, repairs, unbuilt));
  for (const std::string& dir : CMakeBuildsBelow(build.path)) {
    std::vector<Repair> inner;
    RETURN_IF_ERROR(AddRepairs(OpenBuild(dir), caller, inner, unbuilt));
    for (Repair& repair : inner) {
      // Their fixes are for other CMake files.
      for (Repair::Item& item : repair.items) {
        item.cmake = {};
        absl::StrAppend(&item.account, ", in the build ", dir);
      }
    }
    Append(repairs, inner);
  }
  absl::c_sort(repairs, [](const Repair& a, const Repair& b) {
    return std::tie(a.target, a.source) < std::tie(b.target, b.source);
  });
  Report report = {.build_dir = build.path};
  report.lists["repairs"];
  Words targets;
  for (const Repair& repair : repairs) {
    const std::string& file = repair.source.empty() ? repair.output : repair.source;
    for (const Repair::Item& item : repair.items) {
      AddOnce(targets, repair.target);
      Finding& finding = report.findings.emplace_back(FindingOf(item.need, repair.target));
      finding.severity = Severity::kWarning;
      finding.message =
          absl::StrCat(repair.command.empty() ? "the configure step" : TargetPhrase(repair.target),
                       ": ", item.account);
      finding.fix = item.fix;
      finding.cmake = item.cmake;
      finding.file = file;
      report.lists["repairs"].push_back(
          {{"target", repair.target}, {"file", file}, {"added", item.added}, {"fix", item.fix}});
    }
  }
  if (const Words failed = FailedCompilesIn(build.path, caller.env); !failed.empty())
    report.hints.push_back(absl::StrCat("the last compile of ", ListSome(failed),
                                        " failed, so what it needs is not known"));
  else if (unbuilt > 0 && report.findings.empty())
    report.hints.push_back(absl::StrCat(
        Count(unbuilt, "command"),
        " of the build made no file yet; `cushim audit` checks compiles before they run"));
  report.conclusion = targets.empty() ? absl::StrCat("nothing that has been built in ", build.path,
                                                     " depends on cushim")
                                      : absl::StrCat(Count(report.findings.size(), "repair"),
                                                     " in ", Count(targets.size(), "target"));
  return report;
}

}  // namespace cushim
