// How the commands print, and what they exit with.
#include <algorithm>
#include <functional>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/finding/report.h"
#include "lib/launch/messages.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"
#include "shim/cli.h"

namespace cushim {

int PrintReport(const Request& request,
                const std::function<absl::StatusOr<Report>(const Settings&)>& make) {
  const os::Environment& env = request.chain.env;
  const absl::StatusOr<Settings> settings = Settings::Load(request.chain.settings, env);
  const absl::StatusOr<Report> report = settings.ok() ? make(*settings) : settings.status();
  if (!report.ok()) return PrintError(report.status());
  const int printed = Print(request.json ? FormatJson(*report)
                                         : FormatText(*report, WantsColour(os::kStdout, env)));
  return std::max(printed, report->findings.empty() ? kExitClean : kExitFindings);
}

int PrintError(const absl::Status& status) {
  PrintMessage(Cat("error: ", Message(status)));
  return kExitMisuse;
}

int Print(std::string_view text) {
  return os::WriteAll(os::kStdout, text) ? kExitClean
                                         : PrintError(os::ErrnoAbout("standard output"));
}

}  // namespace cushim
