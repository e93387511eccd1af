// `cushim compdb`: writes a compilation database whose commands have their repairs.
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "lib/build/compilation_database.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/repair/plan.h"
#include "lib/reports/audit/audit.h"
#include "lib/reports/audit/database.h"
#include "lib/reports/audit/survey.h"
#include "lib/reports/caller.h"
#include "lib/reports/describe.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

absl::Status CheckOutputFile(const std::string& output) {
  const bool is_special = output == "-" || (os::Exists(output) && !os::IsFile(output));
  if (is_special) return absl::InvalidArgumentError(absl::StrCat(output, ": not a regular file"));
  const std::string dir = Dirname(JoinPath(os::WorkingDirectory(), output));
  if (os::IsDirectory(dir)) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat("cannot write ", output, ": there is no directory ", dir));
}

absl::Status WriteDatabase(const Database& database, const std::string& output) {
  ASSIGN_OR_RETURN(const std::string json, FormatCompilationDatabase(database.commands));
  // A symlink is written through, unless it leads to the build's own database. Then the symlink
  // itself is replaced, since the build would overwrite its database again.
  std::string file = output;
  if (!os::SameFile(output, database.file)) file = os::FollowLinks(output);
  return os::WriteAtomically(file, json, os::Access::kUsual);
}

}  // namespace

absl::StatusOr<Report> WriteRepairedDatabase(const std::string& path, const std::string& output,
                                             const Caller& caller, size_t threads) {
  ASSIGN_OR_RETURN(Database database, LoadDatabase(path, caller.env));
  RETURN_IF_ERROR(CheckOutputFile(output));
  ASSIGN_OR_RETURN(const Resolver resolver, OpenResolver(caller, database.build));
  ASSIGN_OR_RETURN(const std::vector<Verdict> verdicts,
                   Survey(database, resolver, {.threads = threads, .complete_plans = true}));
  Report report;
  int64_t repaired = 0;
  int64_t unjudged = 0;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    const Verdict& verdict = verdicts[i];
    if (verdict.obstacle) ++unjudged;
    if (verdict.dry_run == nullptr) continue;
    for (const Finding& finding : verdict.dry_run->findings) AddOnce(report.findings, finding);
    const Plan& plan = verdict.dry_run->plan;
    BuildCommand& command = database.commands[i];
    const absl::StatusOr<CompilerCall> call = ParseCompilerCall(command);
    if (plan.additions.empty() || !call.ok()) continue;
    for (const Addition& addition : plan.additions) ListInstall(addition.install, report);
    Words arguments = call->launchers;
    Append(arguments, ApplyPlan(plan, call->command));
    command.SetArguments(arguments);
    command.directory = call->directory;
    ++repaired;
  }
  RETURN_IF_ERROR(WriteDatabase(database, output));
  report.objects["summary"] = {{"files", static_cast<int64_t>(verdicts.size())},
                               {"repaired", repaired},
                               {"unjudged", unjudged}};
  if (unjudged > 0) {
    report.hints.push_back(
        absl::StrCat(Count(unjudged, "file"), " cannot be judged yet; `cushim audit` lists them"));
  }
  report.conclusion = absl::StrCat("wrote ", output, ": ", Count(verdicts.size(), "file"), ", ",
                                   repaired, " repaired");
  return report;
}

}  // namespace cushim
