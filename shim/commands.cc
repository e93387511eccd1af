#include "shim/commands.h"

#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "lib/command/chain.h"
#include "lib/finding/report.h"
#include "lib/launch/messages.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/reports/audit/audit.h"
#include "lib/reports/check/check.h"
#include "lib/reports/config/config.h"
#include "lib/reports/describe.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/reports/explain/explain.h"
#include "lib/reports/repairs/patch.h"
#include "lib/reports/repairs/repairs.h"
#include "lib/reports/stats/stats.h"

namespace cushim {
namespace {

int PrintPatch(const Report& report) {
  const ProjectPatch patch = PatchFor(report.findings);
  for (const std::string& line : patch.left_out) PrintMessage(line);
  // An empty patch may also mean that nothing could be checked, so the report's own text is shown.
  if (report.findings.empty()) os::WriteAll(os::kStderr, FormatText(report, /*colour=*/false));
  return Print(patch.diff);
}

int PrintAsAsked(const Request& request, const Report& report) {
  if (request.patch) return PrintPatch(report);
  if (request.json) return Print(FormatJson(report));
  return Print(FormatText(report, WantsColour(os::kStdout, request.caller.env)));
}

// Prints the report without the ignored findings, or else its error. Returns the exit status.
int PrintReport(const Request& request, absl::StatusOr<Report> report) {
  if (report.ok()) report = WithoutFindings(*std::move(report), request.ignored);
  if (!report.ok()) return PrintError(report.status());
  const int status = PrintAsAsked(request, *report);
  if (status != kExitClean) return status;
  return report->findings.empty() ? kExitClean : kExitFindings;
}

}  // namespace

int AuditCommand(const Request& request) {
  return PrintReport(request,
                     Audit(request.build, request.caller, request.threads, request.filter));
}

int CheckCommand(const Request& request) {
  return PrintReport(request, Check(request.operands, request.caller));
}

int CompdbCommand(const Request& request) {
  return PrintReport(request, WriteRepairedDatabase(request.build, request.output, request.caller,
                                                    request.threads));
}

int ConfigCommand(const Request& request) {
  return PrintReport(request, DescribeSettings(request.caller));
}

int DoctorCommand(const Request& request) {
  return PrintReport(request, Doctor(request.build, request.caller));
}

int ExplainCommand(const Request& request) {
  const bool has_log = !request.log.empty();
  const bool has_command = !request.operands.empty();
  if (has_log == has_command)
    return PrintError(absl::InvalidArgumentError("explain takes either -- COMMAND or --log FILE"));
  if (has_log) return PrintReport(request, ExplainLog(request.log, request.caller));
  Words words = request.caller.settings;
  Append(words, request.operands);
  return PrintReport(request, ExplainChain(ParseChain(std::move(words), request.caller.env)));
}

int RepairsCommand(const Request& request) {
  return PrintReport(request, ListRepairs(request.build, request.caller));
}

int StatsCommand(const Request& request) {
  return PrintReport(request, Stats(request.build, request.output, request.caller));
}

int PrintError(const absl::Status& status) {
  PrintMessage(absl::StrCat("error: ", status.message()));
  return kExitMisuse;
}

int Print(absl::string_view text) {
  if (!os::WriteAll(os::kStdout, text)) return PrintError(os::ErrnoAbout("standard output"));
  return kExitClean;
}

}  // namespace cushim
