#include <map>
#include <optional>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/route.h"
#include "lib/build/target.h"
#include "lib/cache/cache.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/explain/causes/dropped.h"
#include "lib/explain/context.h"
#include "lib/explain/explain.h"
#include "lib/explain/local_machine.h"
#include "lib/explain/machine.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/launch/launch.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/os/files.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/reports/caller.h"
#include "lib/reports/describe.h"
#include "lib/reports/dry_runner.h"
#include "lib/reports/explain/explain.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr size_t kMostDiagnosticLines = 8;

void DescribeChain(const Chain& chain, const Invocation& invocation, const Settings& settings,
                   Report& report) {
  Words programs = {"cushim"};
  for (const Words& wrapper : chain.wrappers) programs.push_back(ShellJoin(wrapper));
  const CompilerCache cache =
      CacheOf(chain.wrappers, invocation, settings, chain.env).value_or(CompilerCache());
  if (cache.added) programs.push_back(cache.program);
  programs.push_back(invocation.compiler.file);
  report.sections.push_back({"Wrapper chain", {absl::StrJoin(programs, " -> ")}});
  const char* mode = invocation.only_compiles() ? "compile" : "link";
  report.objects["command"] = {{"chain", programs}, {"mode", mode}};
}

void DescribeSearchOrder(CommandLookup& lookup, Report& report) {
  lookup.AskCompiler();
  std::map<std::string, Words> wins;  // The main headers that each directory provides.
  for (const Library& library : Libraries()) {
    if (library.kind == LibraryKind::kToolkitPart) continue;
    const auto dir = lookup.ReachedHeaders(library);
    if (dir) wins[dir->path].emplace_back(library.main_header());
  }
  Report::Section section = {"Header search order"};
  for (const SearchDir& dir : lookup.order()) {
    const Words won = std::exchange(wins[dir.path], {});
    std::string line = absl::StrCat(dir.path, " (", Describe(dir.via), ")");
    if (!won.empty()) absl::StrAppend(&line, "  <- wins ", absl::StrJoin(won, ", "));
    section.lines.push_back(std::move(line));
    report.lists["search_order"].push_back(
        {{"dir", dir.path}, {"via", std::string(Describe(dir.via))}, {"wins", won}});
  }
  if (!lookup.ReachedHeaders(PrimaryLibrary())) {
    section.lines.push_back(absl::StrCat("none of these has ", PrimaryLibrary().main_header()));
  }
  report.sections.push_back(std::move(section));
}

// The finding for something that the launcher would add to the command, with its permanent fix.
Finding FindingOfAddition(const Addition& addition, const DryRunOutcome& dry_run,
                          const Invocation& invocation, Resolver& resolver) {
  const Need& need = addition.need;
  Finding finding = FindingOf(need, TargetOf(invocation));
  finding.evidence = {absl::StrCat("the launcher would have ", DescribeAddition(addition))};
  if (!invocation.sources.empty()) finding.place.file = invocation.sources[0];
  PermanentFix(addition, {resolver.build(), resolver.env(), finding.place.target, &invocation})
      .GiveTo(finding);
  for (const NeedSite& failure : dry_run.failures) {
    if (failure.need == need) finding.place.include_chain = failure.include_chain;
  }
  return finding;
}

// The finding for a failure that no repair mends: a known cause, or else the compiler's first
// lines.
Finding OtherFailure(const DryRunOutcome& dry_run, const Invocation& invocation, Machine& machine) {
  if (std::optional<Finding> cause = CauseOfFailure(dry_run.diagnostics, invocation, machine))
    return *std::move(cause);
  Finding finding = {.id = FindingId::kCommandFails,
                     .severity = Severity::kError,
                     .message = "the command fails, for a reason that cushim cannot repair"};
  absl::string_view text = dry_run.diagnostics;
  while (!text.empty() && finding.evidence.size() < kMostDiagnosticLines) {
    finding.evidence.emplace_back(TakeLine(text));
  }
  return finding;
}

// What would fail after the preprocessor, which is all that a dry run of a compile runs. If nothing
// is predicted for a CUDA compile that needs no repair, its toolchain gets a trial.
Findings CausesAfterPreprocessing(const Invocation& invocation, bool has_additions,
                                  Machine& machine) {
  Findings predicted = PredictCauses(&invocation, machine);
  // The preprocessor has found every header, so a "~" in a search path has done no harm.
  std::erase_if(predicted,
                [](const Finding& finding) { return finding.id == FindingId::kUnexpandedTilde; });
  const bool needs_trial =
      predicted.empty() && invocation.is_nvcc() && invocation.is_cuda && !has_additions;
  if (!needs_trial) return predicted;
  const std::optional<Finding> failure = TryToolchain(invocation, machine);
  if (!failure) return {};
  return {*failure};
}

std::string ConclusionOfSuccess(const Invocation& invocation, bool has_additions) {
  const char* passes = invocation.only_compiles() ? "finds all its headers" : "links";
  if (has_additions) return absl::StrCat("with those additions the command ", passes);
  return absl::StrCat("the command ", passes, " as it is; the launcher would add nothing");
}

// Adds a finding for each addition and for whatever still fails, and the conclusion.
void DescribeDryRun(const DryRunOutcome& dry_run, const Invocation& invocation, Resolver& resolver,
                    Report& report) {
  Words added;
  for (const Addition& addition : dry_run.plan.additions) {
    ListInstall(addition.install, report);
    Append(added, addition.words());
    report.findings.push_back(FindingOfAddition(addition, dry_run, invocation, resolver));
  }
  report.objects["command"].emplace_back("added", added);
  Append(report.findings, dry_run.findings);
  LocalMachine machine(resolver, &invocation);
  DiagnosisContext context(machine, &invocation);
  OfferOtherInstalls(dry_run.unmet, context, report.findings);
  const bool is_explained = absl::c_any_of(
      dry_run.findings, [](const Finding& each) { return each.severity == Severity::kError; });
  if (dry_run.blocked) {
    report.conclusion = "the launcher would stop this command, because of the conflict";
  } else if (!dry_run.succeeded && !is_explained) {
    report.findings.push_back(OtherFailure(dry_run, invocation, machine));
  }
  if (!dry_run.succeeded) return;

  const bool has_additions = !added.empty();
  if (invocation.only_compiles())
    Append(report.findings, CausesAfterPreprocessing(invocation, has_additions, machine));
  report.conclusion = ConclusionOfSuccess(invocation, has_additions);
}

}  // namespace

absl::StatusOr<Report> ExplainChain(Chain given) {
  const Chain chain = RouteOf(std::move(given)).chain;
  const Settings settings = LoadSettings(chain.settings, chain.env);
  RETURN_IF_ERROR(settings.error);
  ASSIGN_OR_RETURN(const Invocation invocation,
                   ParseAndLocate(chain.command, chain.env, os::WorkingDirectory()));
  Report report;
  DescribeChain(chain, invocation, settings, report);
  if (const auto reason = ReasonToRunAsGiven(settings, invocation)) {
    report.hints.push_back(
        absl::StrCat("the launcher would run this as given, because ", Describe(*reason)));
    return report;
  }
  if (invocation.reads_stdin) {
    return absl::InvalidArgumentError(
        "the command reads its source from standard input; give it a file");
  }
  ASSIGN_OR_RETURN(Resolver resolver,
                   OpenResolver({chain.settings, chain.env}, OpenBuild(invocation.directory)));
  CommandLookup lookup(resolver, invocation);
  if (invocation.preprocesses()) DescribeSearchOrder(lookup, report);
  ASSIGN_OR_RETURN(const DryRunOutcome dry_run, RepairInDryRuns(resolver, invocation, {}));
  DescribeDryRun(dry_run, invocation, resolver, report);
  return report;
}

}  // namespace cushim
