#include "lib/reports/repairs/repairs.h"

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/explain/causes/dropped.h"
#include "lib/finding/finding.h"
#include "lib/finding/progress.h"
#include "lib/locate/library.h"
#include "lib/locate/run_variables.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/parallel.h"
#include "lib/repair/reasons.h"
#include "lib/reports/describe.h"
#include "lib/reports/repairs/recheck.h"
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

// Finds the builds of ExternalProject and of pip, and the build directories of a source tree.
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

// Whether the compile ran in or below `top`, in a directory that has not been made anew since.
bool IsOfPresentBuild(const LoggedCompile& compile, const std::string& top) {
  if (compile.source.empty() || !IsWithin(compile.directory, top)) return false;
  if (!os::IsDirectory(compile.directory)) return false;
  return compile.start_us >= os::BirthTime(compile.directory) / 1000;
}

// Gathers the repairs of the builds in and below one directory.
class RepairList {
 public:
  RepairList(const Build& top, const Caller& caller) : top_(top), caller_(caller) {
    // A repair is listed only if the command fails without it, so nothing may be added in advance.
    caller_.settings.emplace_back("inject=needed");
  }

  // Adds the build's stored repairs that are still needed, and counts what has been built.
  absl::Status AddBuild(const Build& build) {
    ASSIGN_OR_RETURN(const Resolver opened, OpenResolver(caller_, build));
    const os::Environment& env = opened.env();
    const CallsByOutput calls = CurrentCalls(build, env);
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
    os::ForEachInParallel(repairs.size(), os::CoreCount(), /*batch=*/1, [&](size_t, size_t i) {
      Resolver resolver(opened.settings(), env, build);
      repairs[i].items = ItemsStillNeeded(repairs[i], calls, resolver);
      bar.Advance();
    });
    std::string where;
    if (build.is_cmake && build.path != top_.path) where = ", in the build " + build.path;
    Add(repairs, opened, where);
    return absl::OkStatus();
  }

  // Adds the repairs that the last `run` in `dir` made in builds that lie elsewhere or are gone, as
  // pip's are. These cannot be checked again or patched.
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

  // Notes from the log the sources whose last compile failed. Outside CMake it also counts the
  // outputs, since only the log knows of commands that compile and link at once.
  void AddLoggedCompiles() {
    std::map<std::string, bool> has_failed;
    for (const LoggedCompile& compile : LoadCompileLog(caller_.env)) {
      if (!IsOfPresentBuild(compile, top_.path)) continue;
      const bool failed = compile.result == LoggedCompile::Result::kFailed;
      has_failed[Tidy(JoinPath(compile.directory, compile.source))] = failed;
      if (!failed && !top_.is_cmake && !compile.output.empty())
        compiled_.insert(JoinPath(compile.directory, compile.output));
    }
    for (const auto& [file, failed] : has_failed) {
      if (failed && os::IsFile(file)) failed_.push_back(file);
    }
  }

  // Fails with NotFound if no compile through cushim is on record, unless the build is configured
  // and has made nothing yet.
  absl::StatusOr<Report> MakeReport() {
    absl::c_stable_sort(repairs_, [](const Repair& a, const Repair& b) {
      return std::tie(a.target, a.source) < std::tie(b.target, b.source);
    });
    Report report = {.hints = Hints()};
    report.lists["repairs"] = {};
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
      Words parts = {absl::StrCat("no build through cushim is on record in ", top_.path,
                                  ", so nothing was checked")};
      Append(parts, report.hints);
      return absl::NotFoundError(absl::StrJoin(parts, "; "));
    }
    return report;
  }

 private:
  // Keeps the repairs for the report. An item that `run` supplied is kept only if the project is
  // known to depend on that, and otherwise its library goes into unchecked_. `where` ends the
  // account of each item.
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
    std::string who = TargetPhrase(repair.target);
    if (repair.is_of_configure_step()) who = "the configure step";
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
  size_t built_ = 0;  // The calls whose output exists.
  size_t unbuilt_ = 0;
  bool is_configured_ = false;
  Words failed_;     // The sources whose last compile failed.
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
