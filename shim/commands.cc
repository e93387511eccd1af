#include "shim/commands.h"

#include <algorithm>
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
  // An empty patch must not pass for an all-clear.
  if (report.findings.empty()) os::WriteAll(os::kStderr, FormatText(report, /*colour=*/false));
  return Print(patch.diff);
}

int PrintReport(const Request& request, absl::StatusOr<Report> report) {
  if (!report.ok()) return PrintError(report.status());
  if (const absl::Status known = IgnoreFindings(request.ignored, *report); !known.ok())
    return PrintError(known);
  const int status = report->findings.empty() ? kExitClean : kExitFindings;
  if (request.patch) return std::max(PrintPatch(*report), status);
  return std::max(
      Print(request.json ? FormatJson(*report)
                         : FormatText(*report, WantsColour(os::kStdout, request.caller.env))),
      status);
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
  if (request.log.empty() == request.operands.empty())
    return PrintError(absl::InvalidArgumentError("explain takes either -- COMMAND or --log FILE"));
  if (!request.log.empty()) return PrintReport(request, ExplainLog(request.log, request.caller));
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
  return os::WriteAll(os::kStdout, text) ? kExitClean
                                         : PrintError(os::ErrnoAbout("standard output"));
}

}  // namespace cushim
