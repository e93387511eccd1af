#include "lib/launch/messages.h"

#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/build/build.h"
#include "lib/command/purpose.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/diagnose/need.h"
#include "lib/diagnose/pattern.h"
#include "lib/finding/id.h"
#include "lib/launch/cache_order.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/repair/causes/causes.h"
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

void PrintNote(const Addition& addition, const Invocation& invocation, const Build& build,
               BuildState& state) {
  const std::string target = TargetOf(invocation);
  // What a setting adds, it adds to every target.
  Words topic = {"note", addition.need.came_from_failure() ? target : ""};
  Append(topic, addition.words());
  if (!state.MarkPrinted(topic)) return;
  std::string text =
      LauncherLine(absl::StrCat(target, target.empty() ? "" : ": ", SummarizeAddition(addition)));
  if (!addition.caveat.empty()) text += LauncherLine(absl::StrCat("  ", addition.caveat));
  const FixSite site = FixSiteOf(build, target, addition.install, &invocation);
  text += LauncherLine(absl::StrCat("  to fix it for good: ", PermanentFix(addition, site)));
  os::WriteAll(os::kStderr, text);
}

// Tells one run of make or ninja from the next, which may well fail for the same cause. A command
// that is typed by hand is a run of its own.
std::string RunOfBuild() {
  std::string pid = "self";
  std::string run;
  for (int depth = 0; depth < 32 && pid != "0"; ++depth) {
    // "PID (NAME) STATE PARENT ...", in which the 22nd field is the time at which it started.
    const std::string stat = os::ReadHead(absl::StrCat("/proc/", pid, "/stat"), 1024);
    const Words fields = absl::StrSplit(stat.substr(stat.rfind(')') + 1), ' ', absl::SkipEmpty());
    if (fields.size() < 20) break;
    if (run.empty() || HasMatch(stat, R"(^\d+ \((?:g?make|ninja|samu)\))"))
      run = absl::StrCat(LeadingNumber(stat), " ", fields[19]);
    pid = fields[1];
  }
  return run;
}

}  // namespace

void PrintMessage(absl::string_view text) { os::WriteAll(os::kStderr, LauncherLine(text)); }

void PrintTrace(const Settings& settings, absl::string_view text) {
  if (settings.verbosity == Settings::Verbosity::kTrace)
    PrintMessage(absl::StrCat("trace: ", text));
}

bool IsHeard(const Invocation& invocation) {
  const std::string null = "/dev/null";
  return invocation.output != null && !absl::c_linear_search(invocation.sources, null) &&
         !absl::c_linear_search(invocation.link_inputs, null) && !os::IsNullDevice(os::kStderr);
}

void PrintFindings(const Findings& findings, BuildState& state) {
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::kError ||
        state.MarkPrinted({std::string(NameOf(finding.id)), finding.library, finding.occasion})) {
      os::WriteAll(os::kStderr, LauncherLines(finding));
    }
  }
}

void PrintOutcome(const Outcome& outcome, const Invocation& invocation, Resolver& resolver,
                  BuildState& state) {
  if (!outcome.fault.ok())
    PrintMessage(absl::StrCat("warning: cannot repair the command: ", outcome.fault.message()));
  Findings findings = resolver.settings().warnings;
  Append(findings, outcome.findings);
  if (!IsHeard(invocation)) {
    std::erase_if(findings,
                  [](const Finding& finding) { return finding.severity != Severity::kError; });
    return PrintFindings(findings, state);
  }

  const bool quiet = resolver.settings().verbosity == Settings::Verbosity::kQuiet;
  // An addition whose need is still there did nothing, and is not worth a note.
  const Needs remaining =
      outcome.succeeded ? Needs() : SuspectedNeeds(outcome.diagnostics, invocation, resolver.env());
  for (const Addition& addition : outcome.plan.additions) {
    if (!quiet && !outcome.blocked && !absl::c_linear_search(remaining, addition.need))
      PrintNote(addition, invocation, resolver.build(), state);
  }
  if (const std::optional<Finding> order = CheckCacheOrder(resolver, state))
    findings.push_back(*order);
  if (!outcome.succeeded) {
    Scene scene(resolver, &invocation);
    OfferOtherInstalls(remaining, scene, findings);
  }
  PrintFindings(findings, state);
  const bool explained = absl::c_any_of(
      findings, [](const Finding& finding) { return finding.severity == Severity::kError; });
  if (outcome.succeeded || quiet || explained) return;
  const std::optional<Finding> cause = CauseOfFailure(outcome.diagnostics, invocation, resolver);
  if (cause &&
      state.MarkPrinted({"cause", std::string(NameOf(cause->id)), cause->occasion, RunOfBuild()}))
    os::WriteAll(os::kStderr, LauncherLines(*cause));
}

}  // namespace cushim
