#include "lib/diagnose/log.h"

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/need.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/locate/install.h"
#include "lib/locate/naming.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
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

Finding Explain(const Failure& failure, const LogScanner& scanner, CommandLookup& lookup,
                Report& report) {
  const Need& need = failure.need;
  const bool headers = need.is_for_headers();
  Finding finding = FindingOf(need, failure.target);
  finding.file = failure.source;
  finding.include_chain = failure.include_chain;
  const std::string variable =
      failure.at_load ? "" : VariableEvidence(failure, scanner, lookup.resolver().env());
  if (!variable.empty()) finding.evidence.push_back(variable);
  const Answer here = headers ? SupplyHeaders(lookup, need) : SupplyLibrary(lookup, {need}, true);
  Install install = here.supply ? here.supply->install : Install{.library = need.library};
  ListInstall(install, report);
  if (here.supply) finding.evidence.push_back(absl::StrCat("on this machine: ", Describe(install)));
  if (here.problem)
    finding.evidence.push_back(absl::StrCat("on this machine: ", here.problem->message));
  if (failure.at_load) {
    finding.id = FindingId::kNotFoundAtLoad;
    finding.message = absl::StrCat("a program could not load ", need.name);
    finding.fix = absl::StrCat(
        "add ", here.supply ? install.binaries.dir() : "the directory that has it",
        " to LD_LIBRARY_PATH or to its run path; `cushim check FILE` shows what it loads");
  } else if (here.problem && here.problem->id != FindingId::kNoInstall) {
    finding.fix = here.problem->fix;
  } else {
    if (!here.supply) {
      install.headers.dir = absl::StrCat("/path/to/", need.library->key, "/include");
      install.binaries.file = absl::StrCat("/path/to/", need.library->key, "/lib/lib",
                                           need.library->main_library(), ".so");
    }
    FixSite site = FixSiteOf(lookup.resolver().build(), failure.target, install);
    site.is_cmake = failure.command.empty() || absl::StrContains(failure.command, "CMakeFiles/");
    finding.fix = PermanentFix(need, install, site);
  }
  return finding;
}

}  // namespace

absl::StatusOr<Report> ExplainLog(const std::string& file, const Caller& caller) {
  ASSIGN_OR_RETURN(const os::Descriptor input,
                   file == "-" ? os::Descriptor() : os::OpenStream(file));
  LogScanner scanner;
  RETURN_IF_ERROR(ScanFile(file == "-" ? os::kStdin : input.get(), file, scanner));
  ASSIGN_OR_RETURN(Resolver resolver, OpenResolver(caller, OpenBuild(os::WorkingDirectory())));
  const Invocation typical = TypicalCompile(resolver);
  CommandLookup lookup(resolver, typical);
  Report report;
  Words others;
  for (const Failure& failure : scanner.failures()) {
    if (failure.need.library == nullptr) {
      AddOnce(others, failure.need.name);
    } else {
      report.findings.push_back(Explain(failure, scanner, lookup, report));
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
  report.conclusion = report.findings.empty()
                          ? "the log shows no missing header or library that cushim knows"
                          : CountFindings(report.findings);
  return report;
}

}  // namespace cushim
