#include "lib/launch/messages.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/build/target.h"
#include "lib/command/parents.h"
#include "lib/explain/causes/dropped.h"
#include "lib/explain/context.h"
#include "lib/explain/explain.h"
#include "lib/explain/local_machine.h"
#include "lib/finding/id.h"
#include "lib/launch/cache_order.h"
#include "lib/locate/need.h"
#include "lib/os/descriptor.h"
#include "lib/os/process.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/repair/two_copies.h"
#include "lib/resolve/command_lookup.h"
#include "lib/state/journal.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Says what a repair has added and how to fix the build for good, unless the same has been said for
// this target before.
void PrintNote(const Addition& addition, const Invocation& invocation, const Resolver& resolver,
               BuildState& state) {
  const std::string target = TargetOf(invocation);
  // A setting makes the same addition to every target, so that gets one note for the whole build.
  std::string noted_for;
  if (addition.need.came_from_failure()) noted_for = target;
  Words topic = {"note", noted_for};
  Append(topic, addition.words());
  Append(topic, addition.caveats);
  const bool is_news = state.MarkPrinted(topic);
  for (const std::string& caveat : addition.caveats)
    Journal(resolver.env()).AddFinding({.message = caveat, .warn_once_key = caveat}, "", is_news);
  if (!is_news) return;
  std::string summary = SummarizeAddition(addition);
  if (!target.empty()) summary = absl::StrCat(target, ": ", summary);
  std::string text = LauncherLine(summary);
  for (const std::string& caveat : addition.caveats) text += LauncherLine("  " + caveat);
  const Fix fix = PermanentFix(addition, {resolver.build(), resolver.env(), target, &invocation});
  const char* label = "  to fix it for good: ";
  for (const std::string& line : FixLines(fix.text)) {
    text += LauncherLine(label + line);
    label = "    ";
  }
  os::WriteAll(os::kStderr, text);
}

// Whether the finding makes it needless to look for the cause of a failure. A missing install does
// not, since the command may hold a mistyped path to one.
bool ExplainsFailure(const Finding& finding) {
  return finding.severity == Severity::kError && finding.id != FindingId::kNoInstall;
}

// Each run of make or ninja is told once. A command that is typed by hand is told every time.
bool IsNewsToThisRun(const Finding& cause, BuildState& state) {
  const std::optional<os::Ancestor> tool = OutermostBuildTool();
  if (!tool) return true;
  return state.MarkPrinted(
      {"cause", std::string(NameOf(cause.id)), cause.warn_once_key, tool->identity});
}

// Prints the finding if it `is_news`. The journal gets it either way, since `run` may have to
// repeat it.
void Tell(const Finding& finding, bool is_news, const Invocation& invocation,
          const os::Environment& env) {
  if (is_news) os::WriteAll(os::kStderr, LauncherLines(finding));
  if (!StderrIsVisible(invocation)) return;
  const std::string source = invocation.sources.empty() ? "" : invocation.sources[0];
  Journal(env).AddFinding(finding, OutputFor(invocation, source), is_news);
}

// The likely causes of a failed command, without those that are among the findings `told`.
Findings CausesOf(const Outcome& outcome, const Findings& told, const Invocation& invocation,
                  Resolver& resolver, LocalMachine& machine) {
  Findings causes;
  if (std::optional<Finding> cause = CauseOfFailure(outcome.diagnostics, invocation, machine))
    causes.push_back(*std::move(cause));
  CommandLookup lookup(resolver, invocation);
  for (Finding& copies : HeadersFoundTwice(lookup, outcome.plan)) {
    const bool is_told = absl::c_any_of(told, [&](const Finding& finding) {
      return finding.id == copies.id && finding.library == copies.library;
    });
    if (!is_told) causes.push_back(std::move(copies));
  }
  return causes;
}

}  // namespace

void PrintMessage(absl::string_view text) { os::WriteAll(os::kStderr, LauncherLine(text)); }

void PrintTrace(const Settings& settings, absl::string_view text) {
  if (settings.verbosity == Settings::Verbosity::kTrace)
    PrintMessage(absl::StrCat("trace: ", text));
}

bool StderrIsVisible(const Invocation& invocation) {
  const std::string null = "/dev/null";
  const bool is_compiler_test = invocation.output == null ||
                                absl::c_linear_search(invocation.sources, null) ||
                                absl::c_linear_search(invocation.link_inputs, null);
  return !is_compiler_test && !os::IsNullDevice(os::kStderr);
}

void PrintFindings(const Findings& findings, const Invocation& invocation,
                   const os::Environment& env, BuildState& state) {
  for (const Finding& finding : findings) {
    const Words topic = {std::string(NameOf(finding.id)), finding.library, finding.warn_once_key};
    const bool is_news = finding.severity == Severity::kError || state.MarkPrinted(topic);
    Tell(finding, is_news, invocation, env);
  }
}

void PrintOutcome(const Outcome& outcome, const Invocation& invocation, Resolver& resolver,
                  BuildState& state) {
  if (!outcome.fault.ok())
    PrintMessage(absl::StrCat("warning: cannot repair the command: ", outcome.fault.message()));
  Findings findings = resolver.settings().warnings;
  Append(findings, outcome.findings);
  // A warning or a note is printed only once, so it must not be spent where nobody sees it.
  if (!StderrIsVisible(invocation)) {
    std::erase_if(findings,
                  [](const Finding& finding) { return finding.severity != Severity::kError; });
    PrintFindings(findings, invocation, resolver.env(), state);
    return;
  }

  const bool quiet = resolver.settings().verbosity == Settings::Verbosity::kQuiet;
  for (const Addition& addition : outcome.plan.additions) {
    // An addition whose need is still there did nothing, and is not worth a note.
    const bool has_helped =
        !outcome.blocked && !absl::c_linear_search(outcome.unmet, addition.need);
    if (has_helped && !quiet) PrintNote(addition, invocation, resolver, state);
  }
  if (const std::optional<Finding> order = CheckCacheOrder(resolver, state))
    findings.push_back(*order);
  if (outcome.succeeded) {
    PrintFindings(findings, invocation, resolver.env(), state);
    return;
  }

  LocalMachine machine(resolver, &invocation);
  DiagnosisContext context(machine, &invocation);
  OfferOtherInstalls(outcome.unmet, context, findings);
  PrintFindings(findings, invocation, resolver.env(), state);
  if (quiet || absl::c_any_of(findings, ExplainsFailure)) return;
  for (const Finding& cause : CausesOf(outcome, findings, invocation, resolver, machine))
    Tell(cause, IsNewsToThisRun(cause, state), invocation, resolver.env());
}

}  // namespace cushim
