#include "lib/reports/repairs/repairs.h"

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/explain/causes/dropped.h"
#include "lib/finding/finding.h"
#include "lib/finding/progress.h"
#include "lib/locate/library.h"
#include "lib/locate/run_variables.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/reports/describe.h"
#include "lib/reports/dry_runner.h"
#include "lib/reports/repairs/supplied_fix.h"
#include "lib/resolve/resolver.h"
#include "lib/state/compile_log.h"
#include "lib/state/compiles.h"
#include "lib/state/last_run.h"
#include "lib/state/repairs.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The build's present steps, by the file that each writes.
std::map<std::string, CompilerCall> CurrentCalls(const Build& build, const os::Environment& env) {
  std::vector<CompilerCall> calls =
      GeneratedCalls(build, env).value_or(std::vector<CompilerCall>());
  if (calls.empty()) {
    const std::string json =
        os::ReadFile(JoinPath(build.path, "compile_commands.json"), kMaxDatabaseBytes)
            .value_or("[]");
    for (const BuildCommand& command :
         ParseCompilationDatabase(json, build.path).value_or(BuildCommands())) {
      if (absl::StatusOr<CompilerCall> call = ParseCompilerCall(command); call.ok()) {
        calls.push_back(*std::move(call));
      }
    }
  }
  std::map<std::string, CompilerCall> by_output;
  for (CompilerCall& call : calls) {
    const absl::StatusOr<Invocation> invocation =
        ParseInvocation(call.command, env, call.directory);
    if (invocation.ok()) {
      by_output[os::RealPath(JoinPath(call.directory, invocation->output))] = std::move(call);
    }
  }
  return by_output;
}

// Empty if the build no longer makes that output.
std::optional<CompilerCall> CurrentCall(const Repair& repair,
                                        const std::map<std::string, CompilerCall>& calls) {
  const auto current = calls.find(os::RealPath(JoinPath(repair.directory, repair.output)));
  if (current != calls.end()) return current->second;
  if (!calls.empty() && absl::StrContains(repair.output, "CMakeFiles/")) return std::nullopt;
  return CompilerCall{repair.directory, {}, repair.command};
}

// Drops the items that the present command no longer needs.
void RecheckAdditions(Repair& repair, const CompilerCall& call, Resolver& resolver) {
  if (repair.items.empty()) return;
  const absl::StatusOr<Invocation> invocation =
      ParseAndLocate(call.command, resolver.env(), call.directory);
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

// Keeps the items that the build's present `call` for the same output still has or needs.
void Recheck(Repair& repair, const std::optional<CompilerCall>& call, Resolver& resolver) {
  if (repair.is_of_configure_step()) return;
  if (!call) {
    repair.items.clear();
    return;
  }
  std::vector<Repair::Item> supplied;
  for (const Repair::Item& item : repair.items) {
    // Ninja's commands name what is in the build directory by a relative path.
    const absl::string_view path = absl::StripPrefix(item.supplied_path, call->directory + "/");
    const auto has_path = [&](const std::string& word) { return absl::EndsWith(word, path); };
    const bool is_unchanged = call->command == repair.command;
    if (item.is_supplied() && (is_unchanged || absl::c_any_of(call->command, has_path)))
      supplied.push_back(item);
  }
  std::erase_if(repair.items, [](const Repair::Item& item) { return item.is_supplied(); });
  RecheckAdditions(repair, *call, resolver);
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

// Gathers the repairs of the builds in and below one directory.
class RepairList {
 public:
  RepairList(const Build& top, const Caller& caller) : top_(top), caller_(caller) {
    // The question is whether a command works without help.
    caller_.settings.emplace_back("inject=needed");
  }

  absl::Status AddBuild(const Build& build) {
    ASSIGN_OR_RETURN(const Resolver opened, OpenResolver(caller_, build));
    const os::Environment& env = opened.env();
    const std::map<std::string, CompilerCall> calls = CurrentCalls(build, env);
    for (const auto& [output, call] : calls) {
      if (os::Exists(output)) {
        ++built_;
      } else {
        ++unbuilt_;
      }
    }
    if (build.is_cmake || !calls.empty()) is_configured_ = true;
    for (const Compile& compile : opened.records().LoadCompiles()) compiled_.insert(compile.output);
    if (!calls.empty() && env.IsSet(kSuppliedVariable)) was_configured_under_run_ = true;

    std::vector<Repair> repairs = opened.records().LoadAllRepairs();
    ProgressBar bar("checking", repairs.size());
    os::ForEachInParallel(repairs.size(), os::CoreCount(), 1, [&](size_t, size_t i) {
      Resolver resolver(opened.settings(), env, build);
      Recheck(repairs[i], CurrentCall(repairs[i], calls), resolver);
      bar.Advance();
    });
    const bool is_inner = build.is_cmake && build.path != top_.path;
    Add(repairs, opened, is_inner ? ", in the build " + build.path : "");
    return absl::OkStatus();
  }

  // The builds of the last `run` in `dir` that are gone, and so cannot be checked again.
  absl::Status AddLastRun(const std::string& dir) {
    LastRun run = LoadLastRun(dir, caller_.env);
    ASSIGN_OR_RETURN(const Resolver resolver, OpenResolver(caller_, {dir}));
    for (Repair& repair : run.repairs) {
      for (Repair::Item& item : repair.items) item.cmake = {};
    }
    compiles_of_last_runs_ += run.compiles;
    Add(run.repairs, resolver, ", in the last `run`");
    return absl::OkStatus();
  }

  // Outside CMake, only the log knows of commands that compile and link at once.
  void AddLoggedCompiles() {
    std::map<std::string, bool> has_failed;
    for (const LoggedCompile& compile : LoadCompileLog(caller_.env)) {
      const bool is_of_this_build = IsWithin(compile.directory, top_.path) &&
                                    os::IsDirectory(compile.directory) && !compile.source.empty() &&
                                    compile.start_us >= os::BirthTime(compile.directory) / 1000;
      if (!is_of_this_build) continue;
      const bool failed = compile.result == LoggedCompile::Result::kFailed;
      has_failed[Tidy(JoinPath(compile.directory, compile.source))] = failed;
      if (!failed && !top_.is_cmake && !compile.output.empty())
        compiled_.insert(JoinPath(compile.directory, compile.output));
    }
    for (const auto& [file, failed] : has_failed) {
      if (failed && os::IsFile(file)) failed_.push_back(file);
    }
  }

  absl::StatusOr<Report> MakeReport() {
    absl::c_stable_sort(repairs_, [](const Repair& a, const Repair& b) {
      return std::tie(a.target, a.source) < std::tie(b.target, b.source);
    });
    Report report = {.hints = Hints()};
    report.lists["repairs"];
    Words targets;
    for (const Repair& repair : repairs_) {
      AddOnce(targets, repair.target);
      for (const Repair::Item& item : repair.items) ListItem(repair, item, report);
    }
    const size_t compiles = compiled_.size() + compiles_of_last_runs_;
    if (!report.findings.empty()) {
      report.conclusion = absl::StrCat(Count(report.findings.size(), "repair"), " in ",
                                       Count(targets.size(), "target"));
    } else if (compiles > 0) {
      report.conclusion = absl::StrCat("no command needed a repair, in a record of ",
                                       Count(compiles, "compile"), " in ", top_.path);
    } else if (is_configured_ && built_ == 0) {
      report.conclusion =
          absl::StrCat("nothing has been built in ", top_.path, " yet, so no command was checked");
    } else {
      const std::string none = absl::StrCat("no build through cushim is on record in ", top_.path,
                                            ", so nothing was checked");
      return absl::NotFoundError(absl::StrJoin(Wrap({{none}}, report.hints), "; "));
    }
    return report;
  }

 private:
  void Add(const std::vector<Repair>& repairs, const Resolver& resolver, const std::string& where) {
    if (repairs.empty()) return;
    const SuppliedFixes supplied(resolver);
    for (Repair repair : repairs) {
      std::vector<Repair::Item> listed;
      for (const Repair::Item& item : repair.items) {
        if (!item.is_supplied()) {
          listed.push_back(item);
          if (const auto entries = supplied.DescribeEntriesBehind(item)) listed.push_back(*entries);
        } else if (const std::optional<Repair::Item> described = supplied.Describe(item, repair)) {
          listed.push_back(*described);
        } else {
          AddOnce(unchecked_, std::string(item.need.library->name));
        }
      }
      for (Repair::Item& item : listed) {
        item.account += where;
        item.cmake.build_dir = resolver.build().path;
      }
      repair.items = std::move(listed);
      if (!repair.items.empty()) repairs_.push_back(std::move(repair));
    }
  }

  Words Hints() const {
    Words hints;
    if (!failed_.empty()) {
      hints.push_back(absl::StrCat("the last compile of ", ListSome(failed_),
                                   " failed, so what it needs is not known"));
    } else if (unbuilt_ > 0 && repairs_.empty()) {
      hints.push_back(absl::StrCat(
          Count(unbuilt_, "command"),
          " of the build made no file yet; `cushim audit` checks compiles before they run"));
    }
    if (!unchecked_.empty()) {
      hints.push_back(absl::StrCat("not checked: whether the project finds ", ListSome(unchecked_),
                                   " without the variables that `run` sets"));
    } else if (was_configured_under_run_) {
      hints.emplace_back(
          "not checked: whether the project configures in the same way without `run`");
    }
    return hints;
  }

  static void ListItem(const Repair& repair, const Repair::Item& item, Report& report) {
    const std::string& file = repair.source.empty() ? repair.output : repair.source;
    const std::string who =
        repair.is_of_configure_step() ? "the configure step" : TargetPhrase(repair.target);
    Finding& finding = report.findings.emplace_back(FindingOf(item.need, repair.target));
    finding.severity = Severity::kWarning;
    finding.message = absl::StrCat(who, ": ", item.account);
    finding.fix = item.fix;
    finding.cmake = item.cmake;
    finding.place.file = file;
    report.lists["repairs"].push_back(
        {{"target", repair.target}, {"file", file}, {"added", item.added}, {"fix", item.fix}});
  }

  const Build& top_;
  Caller caller_;
  std::vector<Repair> repairs_;
  std::set<std::string> compiled_;  // The outputs.
  size_t compiles_of_last_runs_ = 0;
  size_t built_ = 0;
  size_t unbuilt_ = 0;
  bool is_configured_ = false;
  Words failed_;
  Words unchecked_;  // The libraries that `run` supplied, and that the project may find by itself.
  bool was_configured_under_run_ = false;
};

}  // namespace

absl::StatusOr<Report> ListRepairs(const std::string& path, const Caller& caller) {
  ASSIGN_OR_RETURN(const Build build, BuildAt(path));
  RepairList list(build, caller);
  RETURN_IF_ERROR(list.AddBuild(build));
  RETURN_IF_ERROR(list.AddLastRun(build.path));
  for (const std::string& dir : DirectoriesWithStateBelow(build.path, caller.env)) {
    if (!os::IsFile(JoinPath(dir, "CMakeCache.txt"))) RETURN_IF_ERROR(list.AddBuild({dir}));
    RETURN_IF_ERROR(list.AddLastRun(dir));
  }
  for (const std::string& dir : CMakeBuildsBelow(build.path))
    RETURN_IF_ERROR(list.AddBuild(OpenBuild(dir)));
  list.AddLoggedCompiles();
  return list.MakeReport();
}

}  // namespace cushim
