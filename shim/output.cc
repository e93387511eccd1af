// How the commands print, and what they exit with.
#include "lib/launch/voice.h"
#include "lib/os/files.h"
#include "shim/cli.h"

namespace cushim {

int PrintReport(const Request& request,
                const std::function<absl::StatusOr<Report>(const Settings&)>& make) {
  const os::Environment& env = request.chain.env;
  const absl::StatusOr<Settings> settings = Settings::Load(request.chain.settings, env);
  const absl::StatusOr<Report> report = settings.ok() ? make(*settings) : settings.status();
  if (!report.ok()) return Refuse(report.status());
  const int printed = Print(request.json ? FormatJson(*report)
                                         : FormatText(*report, WantsColour(os::kStdout, env)));
  return std::max(printed, report->findings.empty() ? kExitClean : kExitFindings);
}

int Refuse(const absl::Status& status) {
  Say(Cat("error: ", Message(status)));
  return kExitMisuse;
}

int Print(std::string_view text) {
  return os::WriteAll(os::kStdout, text) ? kExitClean : Refuse(os::ErrnoAbout("standard output"));
}

}  // namespace cushim
