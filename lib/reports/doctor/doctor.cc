#include "lib/reports/doctor/doctor.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/build/generated.h"
#include "lib/build/ninja_file.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/os/files.h"
#include "lib/reports/describe.h"
#include "lib/reports/doctor/failed_configure.h"
#include "lib/settings/settings.h"
#include "lib/setup/uptake.h"
#include "lib/state/directories.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Reports each state directory that cushim will not use, because another user could write to it.
void ExamineState(Resolver& resolver, Report& report) {
  for (const std::string& dir : {CacheRoots(resolver.env())[0], resolver.state().dir()}) {
    if (!os::Exists(dir) || resolver.state().IsTrusted(dir)) continue;
    AddOnce(report.findings,
            {.id = FindingId::kUntrustedState,
             .message = absl::StrCat(dir, " is not used, because another user could write to it"),
             .fix = "remove it, or make it yours alone"});
  }
}

// Reports a configure step that did not finish, and the causes in its log that are new. This must
// come after the other checks, since it reads their findings.
void ExamineUnfinished(Resolver& resolver, Report& report) {
  // If a trial of the toolchain has failed, that is the cause, and the log has only its effects.
  const bool has_failed_trial = absl::c_any_of(report.findings, [](const Finding& finding) {
    return finding.stage == Stage::kCompile || finding.stage == Stage::kLink;
  });
  for (const Finding& cause : CausesInConfigureLog(resolver, /*since=*/0)) {
    const auto is_same = [&](const Finding& other) { return other.id == cause.id; };
    const bool is_of_toolchain = cause.id == FindingId::kNoNvcc || cause.stage != Stage::kConfigure;
    const bool is_effect = has_failed_trial && is_of_toolchain;
    if (!is_effect && absl::c_none_of(report.findings, is_same)) report.findings.push_back(cause);
  }
  // Only a finding with a stage is known to stop a step.
  const bool has_cause = absl::c_any_of(
      report.findings, [](const Finding& finding) { return finding.stage != Stage::kUnknown; });
  const char* fix = "run it again, and give its output to `cushim explain --log -`";
  if (has_cause) fix = "mend what is listed above, and run it again";
  report.findings.push_back(
      {.id = FindingId::kConfigureUnfinished,
       .severity = Severity::kError,
       .message = absl::StrCat("the configure step of ", resolver.build().path, " did not finish"),
       .fix = fix,
       .stage = Stage::kConfigure});
}

// Reports each library that the project has not taken. It is only a hint if one of the project's
// switches is off.
void ExamineUptake(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report) {
  for (const auto& [finding, switches_off] :
       LibrariesNotTaken(ParseCalls(calls, resolver.env()), resolver)) {
    if (switches_off.empty()) {
      report.findings.push_back(finding);
    } else {
      report.hints.push_back(
          absl::StrCat(finding.message, ", since ", ListSome(switches_off), " is off"));
    }
  }
}

// CMake's files name their directory, so a build that was moved or copied is of no use.
std::optional<Finding> MovedBuild(const Build& build) {
  const std::string original = build.Entry("CMAKE_CACHEFILE_DIR");
  if (original.empty() || os::SameFile(original, build.path)) return std::nullopt;
  return Finding{.id = FindingId::kStaleCMakeCache,
                 .severity = Severity::kError,
                 .message = absl::StrCat(build.path, " was configured as ", original),
                 .fix = "move it back, or configure a new build directory"};
}

std::string Conclusion(const Findings& findings, bool is_about_build, size_t commands) {
  std::string found = CountFindings(findings);
  if (is_about_build && commands == 0) {
    if (findings.empty()) found = "the set-up is in order";
    return found + "; no command of the build was read, so the build was not checked";
  }
  if (!findings.empty()) return found;
  if (commands == 0) return found + " in the set-up shown above; no build was checked";
  return absl::StrCat(found, " in the set-up shown above and in the build's ",
                      Count(commands, "command"));
}

}  // namespace

absl::StatusOr<Report> Doctor(const std::string& build_path, const Caller& caller) {
  ASSIGN_OR_RETURN(Build build, BuildAt(build_path));
  const bool is_named = !build_path.empty();
  if (is_named && !build.is_cmake) {
    const std::string below = SetuptoolsBuildIn(build.path);
    if (!below.empty()) build = {below};
  }
  ASSIGN_OR_RETURN(Resolver resolver, OpenResolver(caller, build));
  Report report = {.findings = resolver.settings().warnings};
  // In a build that was moved or has lost cushim's files, any other finding would be an effect.
  std::optional<Finding> unusable = MovedBuild(build);
  if (!unusable) unusable = LostSetup(resolver);
  if (unusable) {
    report.findings.push_back(*unusable);
    report.conclusion = absl::StrCat(CountFindings(report.findings), "; nothing else was checked");
    return report;
  }
  const bool has_build_files = IsGeneratedBuild(build) || (is_named && HasNinjaFile(build.path));
  const bool is_unfinished =
      (is_named || has_build_files) && BuildSystem::Of(build).IsConfigureUnfinished(build);
  const bool has_calls = has_build_files && !is_unfinished;
  std::vector<CompilerCall> calls;
  if (has_calls) {
    ASSIGN_OR_RETURN(calls, GeneratedCalls(build, resolver.env()));
  }

  ExamineInstalls(resolver, calls, report);
  ExamineToolchain(resolver, calls, report);
  if (IsGeneratedBuild(build)) ExamineUptake(resolver, calls, report);
  ExamineTorch(resolver, report);
  ExamineCache(resolver, calls, report);
  ExamineState(resolver, report);
  if (has_calls) {
    ExamineBuild(resolver, calls, report);
  } else if (is_named && is_unfinished) {
    ExamineUnfinished(resolver, report);
  } else if (is_named) {
    report.hints.push_back(absl::StrCat(
        build_path,
        " is no build directory of CMake, Meson or PyTorch, so its commands were not checked"));
  }
  const bool is_about_build = build.is_cmake || is_named;
  report.conclusion = Conclusion(report.findings, is_about_build, calls.size());
  return report;
}

}  // namespace cushim
