#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/build.h"
#include "lib/explain/explain.h"
#include "lib/explain/failure_tracker.h"
#include "lib/explain/local_machine.h"
#include "lib/explain/log_message.h"
#include "lib/explain/log_reader.h"
#include "lib/explain/machine.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/os/files.h"
#include "lib/repair/plan.h"
#include "lib/reports/caller.h"
#include "lib/reports/describe.h"
#include "lib/reports/explain/explain.h"
#include "lib/resolve/resolver.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The installs that the findings are about, as the launcher would choose them here.
void ListInstalls(Machine& machine, Report& report) {
  for (const Finding& finding : report.findings) {
    const bool is_dropped_flag =
        finding.id == FindingId::kMissingHeader || finding.id == FindingId::kMissingLibrary;
    if (!is_dropped_flag || finding.library.empty()) continue;
    const Library& library = *LibraryByKey(finding.library);
    const Need need = {&library, Need::Kind::kHeaderAlways, std::string(library.main_header())};
    const std::optional<Remedy> remedy = machine.Remedy(need, /*root=*/"").remedy;
    if (remedy) ListInstall(remedy->install, report);
  }
}

// Hints at each library that the configure step looked for and did without, unless a finding is
// about it, and at a log with too many errors to read.
void AddHints(const Log& log, Machine& machine, Report& report) {
  for (const Finding& miss : CausesInLog({.errors = log.misses, .facts = log.facts}, machine)) {
    const auto is_reported = [&](const Finding& other) { return other.library == miss.library; };
    if (absl::c_none_of(report.findings, is_reported))
      report.hints.push_back(absl::StrCat(miss.message, ", and went on without it"));
  }
  if (log.overflowed)
    report.hints.push_back(
        absl::StrCat("only the first ", Count(kMostLogErrors, "error"), " were read"));
}

}  // namespace

absl::StatusOr<Report> ExplainLog(const std::string& file, const Caller& caller) {
  ASSIGN_OR_RETURN(const Log log, ReadLogFile(file));
  ASSIGN_OR_RETURN(Resolver resolver, OpenResolver(caller, OpenBuild(os::WorkingDirectory())));
  LocalMachine machine(resolver);
  Report report = {.findings = CausesInLog(log, machine)};
  ListInstalls(machine, report);
  AddHints(log, machine, report);

  const LogMessage* error = log.main_error();
  const bool has_failed =
      error != nullptr && (error->level >= LogMessage::Level::kRelay || !report.findings.empty());
  if (!has_failed) {
    report.conclusion = "cushim sees no failure in the log";
    return report;
  }
  report.objects["first_error"] = {{"line", error->heading},
                                   {"stage", std::string(Name(error->stage))}};
  if (report.findings.empty()) {
    std::string title = "The error";
    if (!error->target.empty()) absl::StrAppend(&title, ", in target ", error->target);
    report.sections.push_back({title, {error->heading}});
    report.conclusion = "cushim does not know the cause of this failure";
    return report;
  }
  Words stages;
  for (const Finding& finding : report.findings) AddOnce(stages, std::string(Name(finding.stage)));
  const char* noun = stages.size() > 1 ? " steps" : " step";
  report.conclusion =
      absl::StrCat(CountFindings(report.findings), " at the ", absl::StrJoin(stages, " and "), noun,
                   "; only this machine was examined, which may not be the log's");
  return report;
}

}  // namespace cushim
