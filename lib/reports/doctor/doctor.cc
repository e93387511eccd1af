#include "lib/reports/doctor/doctor.h"

#include <algorithm>
#include <utility>

#include "lib/build/cmake_cache.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/reports/describe.h"
#include "lib/state/directories.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

void ExamineState(Resolver& resolver, Report& report) {
  for (const std::string& dir : {CacheRoots(resolver.env())[0], resolver.state().dir()}) {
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
  Resolver resolver(settings, env, *build, Resolver::Access::kReadOnly);
  Report report = {.findings = settings.warnings()};
  ExamineInstalls(resolver, report);
  ExamineCache(resolver, report);
  ExamineState(resolver, report);
  if (build->is_cmake) {
    if (absl::Status examined = ExamineBuild(resolver, report); !examined.ok()) return examined;
  } else if (!build_path.empty()) {
    report.hints.push_back(
        Cat(build_path, " has no CMakeCache.txt, so its commands were not checked"));
  }
  report.conclusion = CountFindings(report.findings);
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
