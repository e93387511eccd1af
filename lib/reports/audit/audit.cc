#include "lib/reports/audit/audit.h"

#include <map>
#include <set>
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
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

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
    if (!report_.findings.empty() && model_.empty() && database_.build.is_cmake) {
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
  using Users = std::map<const Library*, std::map<std::string, std::set<std::string>>>;

  void NoteHolder(const Verdict& verdict) {
    if (verdict.flags == nullptr) return;
    for (const auto& [library, dir] : verdict.flags->reached) {
      if (dir.via != Via::kBuiltIn && dir.via != Via::kToolkit) {
        holders_[library][dir.path].insert(verdict.target);
      }
      if (absl::c_linear_search(verdict.included, library) && !verdict.flags->has_overrides) {
        users_[library][dir.path].insert(verdict.target);
      }
    }
  }

  const TargetModel* ModelOf(const std::string& name) const {
    const auto found =
        absl::c_find_if(model_, [&](const TargetModel& t) { return t.name == name; });
    return found != model_.end() ? &*found : nullptr;
  }

  // Says who else has the header, and returns the directory that they have.
  std::string DescribeOtherHolders(const Library& library, Finding& finding) {
    const TargetModel* target = ModelOf(finding.place.target);
    std::string found;
    for (const auto& [dir, targets] : holders_[&library]) {
      Words others;
      for (const std::string& name : targets) {
        const TargetModel* holder =
            target != nullptr && absl::c_linear_search(target->dependencies, name) ? ModelOf(name)
                                                                                   : nullptr;
        const auto gives = [&, &dir = dir](const TargetModel::Include& include) {
          return os::SameFile(include.dir, dir);
        };
        if (holder != nullptr && absl::c_any_of(holder->includes, gives)) {
          const std::string& place = absl::c_find_if(holder->includes, gives)->place;
          finding.evidence.push_back(absl::StrCat(
              "its dependency ", name, " has ", dir,
              place.empty() ? "" : absl::StrCat(" (", place, ")"), " and does not pass it on"));
          found = dir;
        } else {
          others.push_back(name.empty() || name == finding.place.target ? "other files" : name);
        }
      }
      if (!others.empty())
        finding.evidence.push_back(absl::StrCat(dir, " is given to ", ListSome(others)));
      if (found.empty()) found = dir;
    }
    return found;
  }

  // All that is said of a target's missing header is the same for each of its files.
  Finding Explain(const Need& need, const Verdict& verdict) {
    const Library& library = *need.library;
    Finding finding = FindingOf(need, verdict.target);
    const std::string others_dir = DescribeOtherHolders(library, finding);
    Install install = {.library = &library};
    for (const Addition& addition : verdict.dry_run->plan.additions) {
      if (!install.found() && !addition.install.PathOf(need.name).empty()) {
        install = addition.install;
      }
    }
    if (install.found()) users_[&library][install.headers.dir].insert(verdict.target);
    ListInstall(install, report_);
    for (const Finding& problem : verdict.dry_run->findings) {
      if (problem.severity != Severity::kError || problem.library != library.key) continue;
      finding.evidence.push_back(problem.message);
      finding.fix = problem.fix;
    }
    // The rest of the build knows better than a search does.
    const bool is_named = library.is_standalone() && !resolver_.NamingOf(library).empty();
    if (!others_dir.empty() && (!install.found() || !is_named)) {
      install.headers = HeadersIn(library, others_dir);
    }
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

  void ReportMissing(const BuildCommand& command, const Verdict& verdict) {
    if (verdict.dry_run == nullptr) return;
    Needs reported;
    std::vector<NeedSite> failures = verdict.dry_run->failures;
    // With a library's headers comes the toolkit that they include, without a failure of its own.
    for (const Addition& addition : verdict.dry_run->plan.additions) {
      const Need& need = addition.need;
      const auto is_same = [&](const NeedSite& other) {
        return other.need.library == need.library;
      };
      if (need.kind == Need::Kind::kHeader && need.library == &Toolkit() &&
          absl::c_none_of(failures, is_same))
        failures.push_back({.need = need});
    }
    for (const NeedSite& failure : failures) {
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
        if (!absl::c_any_of(
                distinct, [&](const Headers& other) { return Interchangeable(headers, other); })) {
          distinct.push_back(headers);
        }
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
    std::map<std::string, std::pair<Finding, std::set<std::string>>> by_message;
    for (const Verdict& verdict : verdicts_) {
      if (verdict.flags == nullptr || !verdict.chosen) continue;
      for (const Finding& finding : verdict.flags->findings) {
        by_message.try_emplace(finding.message, finding, std::set<std::string>())
            .first->second.second.insert(verdict.target);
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
  Users holders_;
  Users users_;  // Those that include the header, too.
  std::map<std::pair<std::string, std::string>, Finding> explained_;
  std::set<std::pair<std::string, const Library*>> in_need_;
  Report report_;
};

}  // namespace

absl::StatusOr<Report> Audit(const std::string& path, const Caller& caller, size_t threads,
                             const Filter& filter) {
  ASSIGN_OR_RETURN(Database database, LoadDatabase(path, caller.env));
  if (database.lacks_custom) {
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
