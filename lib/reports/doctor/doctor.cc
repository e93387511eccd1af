#include "lib/reports/doctor/doctor.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/build/build.h"
#include "lib/build/generated.h"
#include "lib/diagnose/build_system.h"
#include "lib/finding/id.h"
#include "lib/os/files.h"
#include "lib/reports/describe.h"
#include "lib/reports/doctor/torch.h"
#include "lib/settings/settings.h"
#include "lib/state/directories.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

void ExamineState(Resolver& resolver, Report& report) {
  for (const std::string& dir : {CacheRoots(resolver.env())[0], resolver.state().dir()}) {
    if (!os::Exists(dir) || resolver.state().IsTrusted(dir)) continue;
    AddOnce(report.findings,
            {.id = FindingId::kUntrustedState,
             .message = absl::StrCat(dir, " is not used, because another user could write to it"),
             .fix = "remove it, or make it yours alone"});
  }
}

}  // namespace

absl::StatusOr<Report> Doctor(const std::string& build_path, const Caller& caller) {
  ASSIGN_OR_RETURN(const Build build, BuildAt(build_path));
  ASSIGN_OR_RETURN(Resolver resolver, OpenResolver(caller, build));
  Report report = {.findings = resolver.settings().warnings};
  const bool is_generated = build.is_cmake || IsMesonBuild(build);
  absl::StatusOr<std::vector<Step>> generated = std::vector<Step>();
  if (is_generated) generated = GeneratedSteps(build, resolver.env());
  if (absl::IsNotFound(generated.status())) {
    report.hints.push_back(
        absl::StrCat("the build's commands were not checked: ", generated.status().message()));
  } else {
    RETURN_IF_ERROR(generated.status());
  }
  const bool has_steps = is_generated && generated.ok();
  const std::vector<Step> steps = std::move(generated).value_or(std::vector<Step>());
  ExamineInstalls(resolver, steps, report);
  ExamineToolchain(resolver, steps, report);
  ExamineTorch(resolver, report);
  ExamineCache(resolver, report);
  ExamineState(resolver, report);
  if (has_steps) {
    RETURN_IF_ERROR(ExamineBuild(resolver, steps, report));
  } else if (!is_generated && !build_path.empty()) {
    report.hints.push_back(absl::StrCat(
        build_path, " is no CMake or Meson build directory, so its commands were not checked"));
  }
  report.conclusion = CountFindings(report.findings);
  if (!has_steps && (is_generated || !build_path.empty()))
    report.conclusion += ", without checking the build's commands";
  return report;
}

absl::StatusOr<Report> DescribeSettings(const Caller& caller) {
  const Settings settings = LoadSettings(caller.settings, caller.env);
  RETURN_IF_ERROR(settings.error);
  Report report = {.findings = settings.warnings};
  Report::Section section = {absl::StrCat(
      "Settings (config file: ", settings.config_path.empty() ? "none" : settings.config_path,
      ")")};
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
