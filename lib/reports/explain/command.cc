#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "lib/build/cmake_cache.h"
#include "lib/cache/cache.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/diagnose/log.h"
#include "lib/diagnose/need.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/launch/aliases.h"
#include "lib/launch/launch.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/repair/rehearsal.h"
#include "lib/reports/describe.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

void DescribeChain(const Chain& chain, const Invocation& invocation, const Settings& settings,
                   Report& report) {
  Words links = {"cushim"};
  for (const Words& wrapper : chain.wrappers) links.push_back(ShellJoin(wrapper));
  const CompilerCache cache =
      CacheOf(chain.wrappers, invocation, settings, chain.env).value_or(CompilerCache());
  if (cache.added) links.push_back(cache.program);
  links.push_back(invocation.compiler.file);
  report.sections.push_back({"Wrapper chain", {JoinWords(links, " -> ")}});
  report.objects["command"] = {{"chain", links}, {"mode", invocation.links() ? "link" : "compile"}};
}

void DescribeSearchOrder(CommandLookup& lookup, Report& report) {
  lookup.AskCompiler();
  std::map<std::string, Words> wins;
  for (const Library& library : Libraries()) {
    const auto dir =
        library.kind == Kind::kToolkitPart ? std::nullopt : lookup.ReachedHeaders(library);
    if (dir) wins[dir->path].emplace_back(library.main_header());
  }
  Report::Section section = {"Header search order"};
  for (const SearchDir& dir : lookup.order()) {
    const Words won = std::exchange(wins[dir.path], {});
    section.lines.push_back(Cat(dir.path, " (", Describe(dir.via), ")",
                                won.empty() ? "" : "  <- wins ", JoinWords(won, ", ")));
    report.lists["search_order"].push_back(
        {{"dir", dir.path}, {"via", std::string(Describe(dir.via))}, {"wins", won}});
  }
  if (!lookup.ReachedHeaders(PrimaryLibrary())) {
    section.lines.push_back(Cat("none of these has ", PrimaryLibrary().main_header()));
  }
  report.sections.push_back(std::move(section));
}

Finding OfAddition(const Addition& addition, const Rehearsal& rehearsal,
                   const Invocation& invocation, Resolver& resolver) {
  const Need& need = addition.need;
  Finding finding = {.id = FindingId(need),
                     .severity = need.came_from_failure() ? Severity::kError : Severity::kWarning,
                     .message = Reason(need),
                     .evidence = {Cat("the launcher would have ", DescribeAddition(addition))},
                     .library = std::string(need.library->key),
                     .target = TargetOf(invocation),
                     .file = invocation.sources.empty() ? "" : invocation.sources[0],
                     .header = need.kind == Need::Kind::kHeader ? need.name : ""};
  finding.fix =
      PermanentFix(need, addition.install, FixSiteOf(resolver, finding.target, addition.install));
  for (const Failure& failure : rehearsal.failures) {
    if (failure.need == need) finding.include_chain = failure.include_chain;
  }
  return finding;
}

Finding OtherFailure(const Rehearsal& rehearsal, const Invocation& invocation) {
  Finding finding = {.id = "command-fails",
                     .severity = Severity::kError,
                     .message = "the command fails, for a reason that cushim cannot repair",
                     .fix = KnownCause(rehearsal.diagnostics, invocation)};
  std::string_view text = rehearsal.diagnostics;
  while (!text.empty() && finding.evidence.size() < 8) {
    finding.evidence.emplace_back(TakeLine(text));
  }
  return finding;
}

}  // namespace

absl::StatusOr<Report> ExplainChain(Chain chain) {
  ExpandAliases(chain);
  const absl::StatusOr<Settings> settings = Settings::Load(chain.settings, chain.env);
  if (!settings.ok()) return settings.status();
  const absl::StatusOr<Invocation> invocation =
      ParseForRehearsal(chain.command, chain.env, os::WorkingDirectory());
  if (!invocation.ok()) return invocation.status();
  Report report;
  DescribeChain(chain, *invocation, *settings, report);
  if (const std::string reason = ReasonToRunAsGiven(*settings, invocation); !reason.empty()) {
    report.hints.push_back(Cat("the launcher would run this as given, because ", reason));
    return report;
  }
  if (invocation->reads_stdin) {
    return absl::InvalidArgumentError(
        "the command reads its source from standard input; give it a file");
  }
  Resolver resolver(*settings, chain.env, FindBuildDirectory(invocation->directory),
                    Resolver::Access::kReadOnly);
  CommandLookup lookup(resolver, *invocation);
  if (invocation->preprocesses()) DescribeSearchOrder(lookup, report);
  const absl::StatusOr<Rehearsal> rehearsal = Rehearse(resolver, *invocation, {});
  if (!rehearsal.ok()) return rehearsal.status();
  Words added;
  for (const Addition& addition : rehearsal->plan.additions) {
    ListInstall(addition.install, report);
    Append(added, addition.words());
    report.findings.push_back(OfAddition(addition, *rehearsal, *invocation, resolver));
  }
  report.objects["command"].emplace_back("added", added);
  Append(report.findings, rehearsal->findings);
  const bool explained =
      AnyOf(rehearsal->findings, [](const Finding& f) { return f.severity == Severity::kError; });
  if (!rehearsal->succeeded && !explained) {
    report.findings.push_back(OtherFailure(*rehearsal, *invocation));
  }
  if (rehearsal->succeeded) {
    const std::string_view passes = invocation->links() ? "links" : "finds all its headers";
    report.conclusion =
        added.empty() ? Cat("the command ", passes, " as it is; the launcher would add nothing")
                      : Cat("with those additions the command ", passes);
  }
  return report;
}

}  // namespace cushim
