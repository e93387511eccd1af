#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/compilation_database.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/repair/plan.h"
#include "lib/reports/audit/survey.h"
#include "lib/reports/describe.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"

namespace cushim {

absl::StatusOr<Report> WriteRepairedDatabase(const std::string& path, const std::string& output,
                                             const Settings& settings, const os::Environment& env,
                                             size_t threads) {
  absl::StatusOr<Database> database = LoadDatabase(path);
  if (!database.ok()) return database.status();
  if (output == "-" || (os::Exists(output) && !os::IsFile(output))) {
    return absl::InvalidArgumentError(Cat(output, ": not a regular file"));
  }
  const absl::StatusOr<std::vector<Verdict>> verdicts =
      Survey(*database, settings, env, {threads, true});
  if (!verdicts.ok()) return verdicts.status();
  Report report;
  int64_t repaired = 0;
  int64_t unjudged = 0;
  for (size_t i = 0; i < verdicts->size(); ++i) {
    const Verdict& verdict = (*verdicts)[i];
    unjudged += verdict.unjudged.empty() ? 0 : 1;
    if (verdict.rehearsal == nullptr) continue;
    for (const Finding& finding : verdict.rehearsal->findings) AddOnce(report.findings, finding);
    const Plan& plan = verdict.rehearsal->plan;
    BuildCommand& command = database->commands[i];
    const absl::StatusOr<Step> step = ParseStep(command);
    if (plan.additions.empty() || !step.ok()) continue;
    for (const Addition& addition : plan.additions) ListInstall(addition.install, report);
    Words arguments = step->launchers;
    Append(arguments, ApplyPlan(plan, step->command));
    command.SetArguments(arguments);
    command.directory = step->directory;
    ++repaired;
  }
  const absl::StatusOr<std::string> json = FormatCompilationDatabase(database->commands);
  if (!json.ok()) return json.status();
  // A link to the build's own database is replaced, since the build would overwrite that again.
  const std::string file = os::SameFile(output, database->file) ? output : os::FollowLinks(output);
  if (absl::Status written = os::WriteAtomically(file, *json, os::Access::kUsual); !written.ok()) {
    return written;
  }
  report.objects["summary"] = {{"files", static_cast<int64_t>(verdicts->size())},
                               {"repaired", repaired},
                               {"unjudged", unjudged}};
  if (unjudged > 0) {
    report.hints.push_back(
        Cat(Count(unjudged, "file"), " cannot be judged yet; `cushim audit` lists them"));
  }
  report.conclusion = Cat("wrote ", output, ": ", Count(verdicts->size(), "file"), ", ",
                          std::to_string(repaired), " repaired");
  return report;
}

}  // namespace cushim
