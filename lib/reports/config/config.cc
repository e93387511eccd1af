#include "lib/reports/config/config.h"

#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/settings/settings.h"
#include "lib/util/status.h"

namespace cushim {

absl::StatusOr<Report> DescribeSettings(const Caller& caller) {
  const Settings settings = LoadSettings(caller.settings, caller.env);
  RETURN_IF_ERROR(settings.error);
  Report report = {.findings = settings.warnings};
  const std::string file = settings.config_path.empty() ? "none" : settings.config_path;
  Report::Section section = {absl::StrCat("Settings (config file: ", file, ")")};
  for (const SettingValue& value : settings.values) {
    const std::string origin = value.origin.empty() ? "default" : value.origin.Text();
    section.lines.push_back(
        absl::StrFormat("%-24s  (%s)", absl::StrCat(value.key, " = ", value.text), origin));
    report.lists["settings"].push_back(
        {{"key", std::string(value.key)}, {"value", value.text}, {"origin", origin}});
  }
  report.sections = {std::move(section)};
  return report;
}

}  // namespace cushim
