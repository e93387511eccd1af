#include "lib/audit/doctor.h"

#include "lib/audit/describe.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/state/directories.h"

namespace cushim {
namespace {

void ExamineState(Context& context, Report& report) {
  for (const std::string& dir : {CacheRoots(context.env())[0], context.state().dir()}) {
    if (!os::Exists(dir) || os::IsPrivate(dir)) continue;
    AddOnce(report.findings,
            {.id = "untrusted-state",
             .message = Cat(dir, " is not used, because another user could write to it"),
             .fix = "remove it, or make it yours alone"});
  }
}

}  // namespace

absl::StatusOr<Report> Doctor(const std::string& build_path, const Settings& settings,
                              const os::Environment& env) {
  const absl::StatusOr<BuildDirectory> build = BuildDirectoryAt(build_path);
  if (!build.ok()) return build.status();
  Context context(settings, env, *build, Context::Access::kReadOnly);
  Report report = {.findings = settings.warnings()};
  ExamineInstalls(context, report);
  ExamineCache(context, report);
  ExamineState(context, report);
  if (build->is_cmake) {
    if (absl::Status examined = ExamineBuild(context, report); !examined.ok()) return examined;
  } else if (!build_path.empty()) {
    report.hints.push_back(
        Cat(build_path, " has no CMakeCache.txt, so its commands were not checked"));
  }
  report.conclusion = Tally(report.findings);
  return report;
}

Report DescribeSettings(const Settings& settings) {
  Report report = {.findings = settings.warnings()};
  Report::Section section = {Cat(
      "Settings (config file: ", settings.config_path().empty() ? "none" : settings.config_path(),
      ")")};
  for (const Setting& setting : settings.all()) {
    std::string line = Cat(setting.key, " = ", setting.value);
    line.resize(std::max<size_t>(line.size(), 24), ' ');
    section.lines.push_back(Cat(line, "  (", setting.origin, ")"));
    report.lists["settings"].push_back(
        {{"key", std::string(setting.key)}, {"value", setting.value}, {"origin", setting.origin}});
  }
  report.sections = {std::move(section)};
  return report;
}

}  // namespace cushim
