#include "lib/reports/audit/audit.h"

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/build/cmake/file_api.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/command/invocation.h"
#include "lib/explain/causes/dropped.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/os/files.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/reports/audit/summary.h"
#include "lib/reports/audit/survey.h"
#include "lib/reports/describe.h"
#include "lib/reports/dry_runner.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The install that the plan takes the header from; not found if there is none.
Install PlannedInstall(const Need& need, const Plan& plan) {
  for (const Addition& addition : plan.additions) {
    if (!addition.install.PathOf(need.name).empty()) return addition.install;
  }
  return {.library = need.library};
}

// The dry run's failures, and one more if the plan adds the toolkit's headers without a failure for
// them. That happens when they are added along with a library whose headers include them.
std::vector<NeedSite> FailuresWithToolkit(const DryRunOutcome& dry_run) {
  std::vector<NeedSite> failures = dry_run.failures;
  for (const Addition& addition : dry_run.plan.additions) {
    const Need& need = addition.need;
    const bool is_toolkit_header = need.kind == Need::Kind::kHeader && need.library == &Toolkit();
    if (is_toolkit_header && !HasFailureFor(need.library, failures))
      failures.push_back({.need = need});
  }
  return failures;
}

// Turns the verdicts on single files into the findings of a whole build.
class Auditor {
 public:
  Auditor(const Database& database, const std::vector<Verdict>& verdicts, Resolver& resolver)
      : database_(database),
        verdicts_(verdicts),
        resolver_(resolver),
        source_dir_(resolver.build().Entry("CMAKE_HOME_DIRECTORY")) {}

  absl::StatusOr<Report> Run() {
    for (const Verdict& verdict : verdicts_) NoteHolder(verdict);
    absl::StatusOr<std::vector<TargetModel>> model = ReadFileApi(database_.build.path);
    if (!model.ok() && !absl::IsNotFound(model.status())) return model.status();
    if (model.ok()) model_ = *std::move(model);
    for (size_t i = 0; i < verdicts_.size(); ++i) {
      ReportMissing(database_.commands[i], verdicts_[i]);
    }
    const bool lacks_model = model_.empty() && database_.build.is_cmake;
    if (lacks_model && !report_.findings.empty()) {
      report_.hints.push_back(
          absl::StrCat("to see which dependency keeps a directory private, run: ",
                       FileApiCommand(database_.build.path)));
    }
    ReportTests();
    ReportDifferentInstalls();
    ReportFlags();
    SummarizeAudit(database_, verdicts_, report_);
    return std::move(report_);
  }

 private:
  // For each library, the targets that have each of its directories.
  using TargetsByDir = std::map<const Library*, std::map<std::string, std::set<std::string>>>;

  // What the rest of the build has of a library whose header one target lacks.
  struct OtherHolders {
    std::string dir;  // That of a dependency, or else the first; empty if nobody has the header.
    Words evidence;
  };

  // Notes the file's target in holders_ and users_, for each library that its flags reach.
  void NoteHolder(const Verdict& verdict) {
    if (verdict.flags == nullptr) return;
    for (const auto& [library, dir] : verdict.flags->reached) {
      const bool is_from_flag = dir.via != Via::kBuiltIn && dir.via != Via::kToolkit;
      if (is_from_flag) holders_[library][dir.path].insert(verdict.target);
      const bool uses_it =
          absl::c_linear_search(verdict.included, library) && !verdict.flags->has_overrides;
      if (uses_it) users_[library][dir.path].insert(verdict.target);
    }
  }

  // Null if CMake's file API has told nothing of that target.
  const TargetModel* ModelOf(const std::string& name) const {
    for (const TargetModel& target : model_) {
      if (target.name == name) return &target;
    }
    return nullptr;
  }

  // How `holder` gets `dir`. Null unless it is a dependency of `target`, which may itself be null.
  const TargetModel::Include* IncludeOfDependency(const TargetModel* target,
                                                  const std::string& holder,
                                                  const std::string& dir) const {
    if (target == nullptr || !absl::c_linear_search(target->dependencies, holder)) return nullptr;
    const TargetModel* dependency = ModelOf(holder);
    if (dependency == nullptr) return nullptr;
    for (const TargetModel::Include& include : dependency->includes) {
      if (os::SameFile(include.dir, dir)) return &include;
    }
    return nullptr;
  }

  // Says which targets have the directory that `target` lacks, and which of those are its
  // dependencies.
  OtherHolders FindOtherHolders(const Library& library, const std::string& target) {
    const TargetModel* model = ModelOf(target);
    OtherHolders found;
    for (const auto& [dir, holders] : holders_[&library]) {
      Words unrelated;
      for (const std::string& holder : holders) {
        if (const TargetModel::Include* include = IncludeOfDependency(model, holder, dir)) {
          std::string line = absl::StrCat("its dependency ", holder, " has ", dir);
          if (!include->place.empty()) absl::StrAppend(&line, " (", include->place, ")");
          found.evidence.push_back(line + " and does not pass it on");
          found.dir = dir;
        } else if (holder.empty() || holder == target) {
          unrelated.emplace_back("other files");
        } else {
          unrelated.push_back(holder);
        }
      }
      if (!unrelated.empty())
        found.evidence.push_back(absl::StrCat(dir, " is given to ", ListSome(unrelated)));
      if (found.dir.empty()) found.dir = dir;
    }
    return found;
  }

  // The finding for a header that the verdict's target lacks. It names no file, so that all of the
  // target's files can share it. Also lists the install that a repair would use, and notes it in
  // users_.
  Finding Explain(const Need& need, const Verdict& verdict) {
    const Library& library = *need.library;
    Finding finding = FindingOf(need, verdict.target);
    const OtherHolders others = FindOtherHolders(library, finding.place.target);
    Append(finding.evidence, others.evidence);
    Install install = PlannedInstall(need, verdict.dry_run->plan);
    if (install.found()) users_[&library][install.headers.dir].insert(verdict.target);
    ListInstall(install, report_);
    for (const Finding& problem : verdict.dry_run->findings) {
      if (problem.severity != Severity::kError || problem.library != library.key) continue;
      finding.evidence.push_back(problem.message);
      finding.fix = problem.fix;
    }
    // The directory that the rest of the build uses is a better fix than one that a search found.
    const bool is_named = library.is_standalone() && !resolver_.NamingOf(library).empty();
    const bool is_users_choice = is_named && install.found();
    if (!others.dir.empty() && !is_users_choice) install.headers = HeadersIn(library, others.dir);
    if (!install.PathOf(need.name).empty()) {
      PermanentFix({need, install}, {resolver_.build(), resolver_.env(), verdict.target})
          .GiveTo(finding);
    }
    return finding;
  }

  Words Shortened(Words chain) const {
    for (std::string& place : chain) place = Shorten(place, source_dir_);
    return chain;
  }

  // Adds a finding for each header of a known library that the file lacks.
  void ReportMissing(const BuildCommand& command, const Verdict& verdict) {
    if (verdict.dry_run == nullptr) return;
    Needs reported;
    for (const NeedSite& failure : FailuresWithToolkit(*verdict.dry_run)) {
      if (failure.need.library == nullptr || !AddOnce(reported, failure.need)) continue;
      const auto [at, added] = explained_.try_emplace({verdict.target, failure.need.name});
      if (added) at->second = Explain(failure.need, verdict);
      Finding& finding = report_.findings.emplace_back(at->second);
      finding.place.file = JoinPath(command.directory, command.file);
      finding.place.include_chain = Shortened(failure.include_chain);
      if (absl::c_linear_search(verdict.unconfirmed, failure.need)) {
        finding.evidence.push_back(
            absl::StrCat("not confirmed by the compiler, since ", verdict.obstacle.reason));
      }
      in_need_.emplace(verdict.target, failure.need.library);
    }
  }

  // Reports each __has_include of a library in a target that needs a repair for that library. Only
  // the repaired files of the target would find the header.
  void ReportTests() {
    for (size_t i = 0; i < verdicts_.size(); ++i) {
      const Verdict& verdict = verdicts_[i];
      for (const Verdict::Test& test : verdict.tested) {
        if (!in_need_.contains({verdict.target, test.library})) continue;
        const BuildCommand& command = database_.commands[i];
        report_.findings.push_back(
            {.id = FindingId::kHasInclude,
             .message =
                 absl::StrCat(TargetPhrase(verdict.target), " tests __has_include(<", test.header,
                              ">), and a repair gives its files different answers"),
             .fix = "give the whole target the directory, or build with inject=always",
             .library = std::string(test.library->key),
             .place = {.target = verdict.target,
                       .file = JoinPath(command.directory, command.file),
                       .header = test.header,
                       .include_chain = Shortened(test.chain)}});
      }
    }
  }

  // Reports each library of which the targets include installs that are not interchangeable.
  void ReportDifferentInstalls() {
    for (const auto& [library, dirs] : users_) {
      std::vector<Headers> distinct;
      Finding finding = {
          .id = FindingId::kDifferentInstalls,
          .severity = Severity::kError,
          .message = absl::StrCat("targets see different installs of ", library->name),
          .fix = "give every target the same include directory",
          .library = std::string(library->key)};
      for (const auto& [dir, targets] : dirs) {
        const Headers headers = HeadersIn(*library, dir);
        const auto is_same = [&](const Headers& other) { return Interchangeable(headers, other); };
        if (absl::c_none_of(distinct, is_same)) distinct.push_back(headers);
        finding.evidence.push_back(absl::StrCat(Title(*library, headers.version), " in ", dir, ": ",
                                                ListSome({targets.begin(), targets.end()})));
      }
      if (distinct.size() > 1 && library->kind != LibraryKind::kToolkitPart) {
        report_.findings.push_back(std::move(finding));
      }
    }
  }

  // One finding for each thing that is wrong, with the targets that it is wrong for.
  void ReportFlags() {
    struct SharedFinding {
      Finding finding;
      std::set<std::string> targets;
    };
    std::map<std::string, SharedFinding> by_message;
    for (const Verdict& verdict : verdicts_) {
      if (verdict.flags == nullptr || !verdict.chosen) continue;
      for (const Finding& finding : verdict.flags->findings) {
        SharedFinding& shared = by_message[finding.message];
        if (shared.targets.empty()) shared.finding = finding;
        shared.targets.insert(verdict.target);
      }
    }
    for (auto& [message, entry] : by_message) {
      auto& [finding, targets] = entry;
      targets.erase("");
      if (!targets.empty()) {
        finding.place.target = *targets.begin();
        finding.evidence.push_back(absl::StrCat("in ", ListSome({targets.begin(), targets.end()})));
      }
      report_.findings.push_back(std::move(finding));
    }
  }

  const Database& database_;
  const std::vector<Verdict>& verdicts_;
  Resolver& resolver_;
  std::string source_dir_;
  std::vector<TargetModel> model_;
  TargetsByDir holders_;  // The targets whose flags lead to a library's header.
  TargetsByDir users_;    // The targets that include that header.
  std::map<std::pair<std::string, std::string>, Finding> explained_;  // By target and header.
  std::set<std::pair<std::string, const Library*>> in_need_;  // Each target with what it lacks.
  Report report_;
};

}  // namespace

absl::StatusOr<Report> Audit(const std::string& path, const Caller& caller, size_t threads,
                             const Filter& filter) {
  ASSIGN_OR_RETURN(Database database, LoadDatabase(path, caller.env));
  if (database.lacks_custom_commands) {
    ASSIGN_OR_RETURN(const BuildCommands custom,
                     CustomCompiles(database.build, database.commands, caller.env));
    Append(database.commands, custom);
  }
  ASSIGN_OR_RETURN(Resolver resolver, OpenResolver(caller, database.build));
  ASSIGN_OR_RETURN(const std::vector<Verdict> verdicts,
                   Survey(database, resolver, {.threads = threads, .filter = filter}));
  ASSIGN_OR_RETURN(Report report, Auditor(database, verdicts, resolver).Run());
  for (Finding& finding : report.findings) finding.cmake.build_dir = database.build.path;
  return report;
}

}  // namespace cushim
