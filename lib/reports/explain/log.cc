#include "lib/diagnose/log.h"

#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/build_system.h"
#include "lib/diagnose/log_facts.h"
#include "lib/diagnose/need.h"
#include "lib/diagnose/pattern.h"
#include "lib/diagnose/toolchain.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/locate/install.h"
#include "lib/locate/naming.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/repair/causes/causes.h"
#include "lib/repair/causes/elsewhere.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/repair/supply.h"
#include "lib/reports/caller.h"
#include "lib/reports/describe.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// PowerShell saves what it captures as UTF-16. Logs are ASCII where it matters, so the NULs can go.
absl::Status ScanFile(int fd, const std::string& name, LogScanner& scanner) {
  size_t number = 0;
  size_t binary_at = 0;
  bool wide = false;
  const bool read = os::ReadLines(fd, kLongestLogLine, [&](absl::string_view line) {
    if (++number == 1)
      wide = absl::StartsWith(line, "\xFF\xFE") || absl::StartsWith(line, "\xFE\xFF");
    if (line.find('\0') == absl::string_view::npos) return scanner.AddLine(line);
    if (!wide && number <= 3 && binary_at == 0) binary_at = number;
    std::string narrow(line);
    std::erase(narrow, '\0');
    scanner.AddLine(narrow);
  });
  if (!read) return os::ErrnoAbout(name);
  if (binary_at > 0 && scanner.failures().empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(name, ": line ", binary_at, " holds binary data; is the log compressed?"));
  }
  return absl::OkStatus();
}

// The variable that names the library, in the log if it shows one, and else in this shell.
std::string VariableEvidence(const Failure& failure, const LogScanner& scanner,
                             const os::Environment& env) {
  const Part other_half = failure.need.is_for_headers() ? Part::kBinaries : Part::kHeaders;
  for (const bool in_log : {true, false}) {
    for (const Variable& variable : VariablesOf(*failure.need.library)) {
      const auto logged = scanner.variables().find(variable.name);
      std::string value(env.Get(variable.name));
      if (in_log) value = logged != scanner.variables().end() ? logged->second : "";
      if (value.empty() || variable.part == other_half) continue;
      const std::string set =
          absl::StrCat(variable.name, "=", value, " is set ", in_log ? "in the log" : "here");
      const bool reached = absl::StrContains(
          failure.command, absl::StrCat(Tidy(value), variable.part == Part::kRoot ? "/" : ""));
      return absl::StrCat(set, reached ? " and reached the command, so what is missing is not there"
                                       : " but never reached the command");
    }
  }
  return "";
}

Finding ExplainUnloaded(const Need& need, Scene& scene) {
  Finding finding = {.id = FindingId::kNotFoundAtLoad,
                     .severity = Severity::kError,
                     .message = absl::StrCat("a program could not load ", need.name),
                     .library = std::string(need.library->key),
                     .stage = Stage::kLoad};
  SayWhereToLoad(need.name, scene, finding);
  return finding;
}

Finding Explain(const Failure& failure, const LogScanner& scanner, CommandLookup& lookup,
                Scene& scene, Report& report) {
  const Need& need = failure.need;
  const bool headers = need.is_for_headers();
  Finding finding = FindingOf(need, failure.target);
  finding.file = failure.source;
  finding.include_chain = failure.include_chain;
  const std::string variable = VariableEvidence(failure, scanner, lookup.resolver().env());
  if (!variable.empty()) finding.evidence.push_back(variable);
  const Answer here = headers ? SupplyHeaders(lookup, need) : SupplyLibrary(lookup, {need}, true);
  Install install = here.supply ? here.supply->install : Install{.library = need.library};
  ListInstall(install, report);
  if (here.supply) finding.evidence.push_back(absl::StrCat("on this machine: ", Describe(install)));
  if (here.problem)
    finding.evidence.push_back(absl::StrCat("on this machine: ", here.problem->message));
  if (failure.at_load) return ExplainUnloaded(need, scene);
  const std::optional<Install> other = here.supply ? std::nullopt : FindElsewhere(need, scene);
  if (other) {
    finding.evidence.push_back(
        absl::StrCat(Title(*need.library, other->version()), " in ", other->place(), " has it"));
    finding.fix = UseInstall(*other, scene);
  } else if (here.problem && here.problem->id != FindingId::kNoInstall) {
    finding.fix = here.problem->fix;
  } else {
    if (!here.supply) {
      install.headers.dir = absl::StrCat("/path/to/", need.library->key, "/include");
      install.binaries.file = absl::StrCat("/path/to/", need.library->key, "/lib/lib",
                                           need.library->main_library(), ".so");
    }
    FixSite site = FixSiteOf(lookup.resolver().build(), failure.target, install);
    site.system = failure.command.empty() ? scene.system() : BuildSystemOfLine(failure.command);
    site.is_nvcc = HasMatch(failure.command, R"((?:^|[ /])nvcc )");
    finding.fix =
        PermanentFix({need, install, here.supply ? here.supply->replacement : Replacement()}, site);
  }
  return finding;
}

}  // namespace

absl::StatusOr<Report> ExplainLog(const std::string& file, const Caller& caller) {
  ASSIGN_OR_RETURN(const os::Descriptor input,
                   file == "-" ? os::Descriptor() : os::OpenStream(file));
  LogFacts facts;
  CauseScanner causes;
  LogScanner scanner([&](absl::string_view line) {
    facts.AddLine(line);
    causes.AddLine(line);
  });
  RETURN_IF_ERROR(ScanFile(file == "-" ? os::kStdin : input.get(), file, scanner));
  ASSIGN_OR_RETURN(Resolver resolver, OpenResolver(caller, OpenBuild(os::WorkingDirectory())));
  const Invocation typical = TypicalCompile(resolver);
  CommandLookup lookup(resolver, typical);
  Scene scene(resolver, nullptr, &facts);
  Report report = {.findings = causes.Explain(scene)};
  // A configure step may miss a library and go on, so that is the cause only if nothing else is.
  absl::c_stable_partition(report.findings, [](const Finding& finding) {
    return finding.id != FindingId::kConfigureMissed;
  });
  Words others;
  for (const Failure& failure : scanner.failures()) {
    if (failure.need.library == nullptr) {
      const bool explained = absl::c_any_of(report.findings, [&](const Finding& finding) {
        return finding.header == failure.need.name;
      });
      if (!explained) AddOnce(others, failure.need.name);
    } else {
      report.findings.push_back(Explain(failure, scanner, lookup, scene, report));
    }
  }
  if (!others.empty()) {
    report.hints.push_back(
        absl::StrCat("also missing, and of no library that cushim knows: ", ListSome(others)));
  }
  if (scanner.overflowed()) {
    report.hints.push_back(
        absl::StrCat("only the first ", Count(kMostLogFailures, "failure"), " are shown"));
  }
  if (!facts.first_error.empty()) {
    report.objects["first_error"] = {{"line", facts.first_error},
                                     {"stage", std::string(Name(facts.first_error_stage))}};
  }
  const bool may_be_beside_the_point = absl::c_all_of(report.findings, [](const Finding& finding) {
    return finding.id == FindingId::kConfigureMissed;
  });
  for (Finding& finding : report.findings) {
    if (finding.id == FindingId::kConfigureMissed && !may_be_beside_the_point)
      finding.severity = Severity::kWarning;
  }
  if (may_be_beside_the_point && !facts.first_error.empty())
    report.sections.push_back({"The first error in the log", {facts.first_error}});
  if (report.findings.empty()) {
    report.conclusion = facts.first_error.empty()
                            ? "the log shows no failure that cushim knows, and no error line"
                            : "cushim does not know the cause of this failure";
    return report;
  }
  Words stages;
  for (const Finding& finding : report.findings) AddOnce(stages, std::string(Name(finding.stage)));
  report.conclusion =
      absl::StrCat(CountFindings(report.findings), " at the ", absl::StrJoin(stages, " and "),
                   stages.size() > 1 ? " steps" : " step",
                   "; only this machine was examined, which may not be the log's");
  return report;
}

}  // namespace cushim
