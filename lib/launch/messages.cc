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

void PrintNote(const Addition& addition, const Invocation& invocation, const Resolver& resolver,
               BuildState& state) {
  const std::string target = TargetOf(invocation);
  // What a setting adds, it adds to every target.
  Words topic = {"note", addition.need.came_from_failure() ? target : ""};
  Append(topic, addition.words());
  Append(topic, addition.caveats);
  const bool is_news = state.MarkPrinted(topic);
  for (const std::string& caveat : addition.caveats)
    Journal(resolver.env()).AddFinding({.message = caveat, .warn_once_key = caveat}, "", is_news);
  if (!is_news) return;
  std::string text =
      LauncherLine(absl::StrCat(target, target.empty() ? "" : ": ", SummarizeAddition(addition)));
  for (const std::string& caveat : addition.caveats) text += LauncherLine("  " + caveat);
  const Fix fix = PermanentFix(addition, {resolver.build(), resolver.env(), target, &invocation});
  const char* label = "  to fix it for good: ";
  for (const std::string& line : FixLines(fix.text))
    text += LauncherLine(absl::StrCat(std::exchange(label, "    "), line));
  os::WriteAll(os::kStderr, text);
}

// That there is no install may itself have a cause in the command, such as a mistyped path.
bool ExplainsFailure(const Finding& finding) {
  return finding.severity == Severity::kError && finding.id != FindingId::kNoInstall;
}

// Each run of make or ninja is told once. A command that is typed by hand is told every time.
bool IsNewsToThisRun(const Finding& cause, BuildState& state) {
  const std::optional<os::Ancestor> tool = OutermostBuildTool();
  return !tool || state.MarkPrinted({"cause", std::string(NameOf(cause.id)), cause.warn_once_key,
                                     tool->identity});
}

// The journal also gets a finding that is no news, since `run` may have to repeat it.
void Tell(const Finding& finding, bool is_news, const Invocation& invocation,
          const os::Environment& env) {
  if (is_news) os::WriteAll(os::kStderr, LauncherLines(finding));
  if (!StderrIsVisible(invocation)) return;
  const std::string source = invocation.sources.empty() ? "" : invocation.sources[0];
  Journal(env).AddFinding(finding, OutputFor(invocation, source), is_news);
}

}  // namespace

void PrintMessage(absl::string_view text) { os::WriteAll(os::kStderr, LauncherLine(text)); }

void PrintTrace(const Settings& settings, absl::string_view text) {
  if (settings.verbosity == Settings::Verbosity::kTrace)
    PrintMessage(absl::StrCat("trace: ", text));
}

bool StderrIsVisible(const Invocation& invocation) {
  const std::string null = "/dev/null";
  return invocation.output != null && !absl::c_linear_search(invocation.sources, null) &&
         !absl::c_linear_search(invocation.link_inputs, null) && !os::IsNullDevice(os::kStderr);
}

void PrintFindings(const Findings& findings, const Invocation& invocation,
                   const os::Environment& env, BuildState& state) {
  for (const Finding& finding : findings) {
    const bool is_news = finding.severity == Severity::kError ||
                         state.MarkPrinted({std::string(NameOf(finding.id)), finding.library,
                                            finding.warn_once_key});
    Tell(finding, is_news, invocation, env);
  }
}

void PrintOutcome(const Outcome& outcome, const Invocation& invocation, Resolver& resolver,
                  BuildState& state) {
  if (!outcome.fault.ok())
    PrintMessage(absl::StrCat("warning: cannot repair the command: ", outcome.fault.message()));
  Findings findings = resolver.settings().warnings;
  Append(findings, outcome.findings);
  if (!StderrIsVisible(invocation)) {
    std::erase_if(findings,
                  [](const Finding& finding) { return finding.severity != Severity::kError; });
    return PrintFindings(findings, invocation, resolver.env(), state);
  }

  const bool quiet = resolver.settings().verbosity == Settings::Verbosity::kQuiet;
  // An addition whose need is still there did nothing, and is not worth a note.
  const Needs& remaining = outcome.unmet;
  for (const Addition& addition : outcome.plan.additions) {
    if (!quiet && !outcome.blocked && !absl::c_linear_search(remaining, addition.need))
      PrintNote(addition, invocation, resolver, state);
  }
  if (const std::optional<Finding> order = CheckCacheOrder(resolver, state))
    findings.push_back(*order);
  if (outcome.succeeded) return PrintFindings(findings, invocation, resolver.env(), state);

  LocalMachine machine(resolver, &invocation);
  DiagnosisContext context(machine, &invocation);
  OfferOtherInstalls(remaining, context, findings);
  PrintFindings(findings, invocation, resolver.env(), state);
  if (quiet || absl::c_any_of(findings, ExplainsFailure)) return;

  Findings causes;
  if (std::optional<Finding> cause = CauseOfFailure(outcome.diagnostics, invocation, machine))
    causes.push_back(*std::move(cause));
  CommandLookup lookup(resolver, invocation);
  for (Finding& copies : HeadersFoundTwice(lookup, outcome.plan)) {
    const bool is_told = absl::c_any_of(findings, [&](const Finding& finding) {
      return finding.id == copies.id && finding.library == copies.library;
    });
    if (!is_told) causes.push_back(std::move(copies));
  }
  for (const Finding& cause : causes)
    Tell(cause, IsNewsToThisRun(cause, state), invocation, resolver.env());
}

}  // namespace cushim
