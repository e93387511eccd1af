#include "lib/explain/causes/dropped.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build_system.h"
#include "lib/explain/fixes.h"
#include "lib/explain/log_message.h"
#include "lib/explain/log_reader.h"
#include "lib/explain/machine.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/library.h"
#include "lib/locate/naming.h"
#include "lib/locate/packages.h"
#include "lib/locate/python.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/repair/remedy.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

bool Provides(const Install& install, const Need& need, Machine& machine) {
  if (need.is_for_headers()) return !install.PathOf(need.name).empty();
  if (!install.binaries.found()) return false;
  if (need.kind == Need::Kind::kSoname)
    return machine.Exists(JoinPath(install.binaries.dir(), need.name));
  const auto has_it = [&](const std::string& file) {
    if (need.kind == Need::Kind::kSymbol)
      return absl::c_linear_search(machine.SymbolsDefinedBy(file), need.name);
    return LinkNameOf(file) == need.name;
  };
  return absl::c_any_of(LibraryFiles(install, install.binaries.is_archive()), has_it);
}

// A line of evidence on whether the variable's path occurs in the failed `command`, which is empty
// if the log does not show it. `where` is "here" or "in the log".
std::string DescribeVariable(const Variable& variable, absl::string_view value,
                             absl::string_view where, absl::string_view command) {
  const std::string set = absl::StrCat(variable.name, "=", value, " is set ", where);
  if (command.empty())
    return absl::StrCat(set, "; either it never reached the command, or that place lacks the file");
  std::string path = Tidy(value);
  // A root is used with a directory after it, and /opt/cudnn must not match /opt/cudnn-9.
  if (variable.part == Part::kRoot) path += "/";
  if (absl::StrContains(command, path))
    return absl::StrCat(set, " and reached the command, but that place lacks the file");
  return absl::StrCat(set, " but never reached the command");
}

// A line of evidence on the variable that names the library: in the log if it shows one, and else
// in this shell. Empty if none is set. A variable for only the binaries says nothing about a
// header, nor one for only the headers about a binary.
std::string VariableEvidence(const Need& need, const DiagnosisContext& context) {
  const Part other_half = need.is_for_headers() ? Part::kBinaries : Part::kHeaders;
  const std::string& command = context.message().command;
  const auto& in_log = context.log().variables;
  for (const Variable& variable : VariablesOf(*need.library)) {
    const auto logged = in_log.find(variable.name);
    if (logged != in_log.end() && variable.part != other_half)
      return DescribeVariable(variable, logged->second, "in the log", command);
  }
  for (const Variable& variable : VariablesOf(*need.library)) {
    const absl::string_view value = context.env().Get(variable.name);
    if (!value.empty() && variable.part != other_half)
      return DescribeVariable(variable, value, "here", command);
  }
  return "";
}

std::string FileNameOf(const Need& need) {
  if (need.is_for_headers() || need.kind == Need::Kind::kSoname) return need.name;
  if (need.kind == Need::Kind::kLinkName) return absl::StrCat("lib", need.name, ".so");
  return absl::StrCat("lib", need.library->main_library(), ".so");
}

// The fix for a header that a header of one of NVIDIA's wheels includes. The missing one belongs to
// another wheel, and no other toolkit's may stand in for that.
std::string FixInWheels(const Need& need, const std::string& includer, const std::string& wheels) {
  // The wheels of CUDA 13 share nvidia/cu13/include. Each of CUDA 12 has a directory of its own.
  const std::string major = FirstMatch(includer, R"(/nvidia/cu(\d+)/)");
  if (!major.empty()) return InstallPartFix(need.name, wheels, major);
  return absl::StrCat(InstallPartFix(need.name, wheels, "12"), ", and add its include directory");
}

// The fix for a log whose toolkit is not on this machine. Naming this machine's files would mix two
// toolkits, so the fix gives the usual paths in the log's toolkit.
std::string FixInLogsToolkit(const Need& need, DiagnosisContext& context) {
  const std::string root = context.ToolkitRoot();
  const std::string file = FileNameOf(need);
  std::string install = InstallPartFix(file, root, context.ToolkitVersion());
  // nvcc searches its toolkit's headers by itself, so no flag can be missing.
  const bool is_nvccs_compile = context.MayBeNvcc() && context.log().compiles_cuda;
  if (need.is_for_headers() && is_nvccs_compile) return install;
  const std::string toolkit = root.empty() ? "TOOLKIT" : root;
  Words flags = {"-isystem", JoinPath(toolkit, "include")};
  if (!need.is_for_headers())
    flags = {"-L", JoinPath(toolkit, "lib64"), absl::StrCat("-l", LinkNameOf(file))};
  return absl::StrCat("add ", ShellJoin(flags), "; if ", file, " is not there, ", install);
}

// The flags that would meet the need. An `install` that is not found gets made-up paths.
Fix FlagFix(const Need& need, Install install, const Replacement& replacement,
            DiagnosisContext& context) {
  const LogMessage& message = context.message();
  if (!install.found()) {
    install.headers.dir = absl::StrCat("/path/to/", need.library->key, "/include");
    install.binaries.file = absl::StrCat("/path/to/", need.library->key, "/lib/lib",
                                         need.library->main_library(), ".so");
  }
  const bool has_command = !message.command.empty();
  const FixSite site = {.build = context.build(),
                        .env = context.env(),
                        .target = message.target,
                        .is_nvcc = has_command && context.MayBeNvcc()};
  BuildSystem::Id system = context.system();
  if (has_command) system = BuildSystemOfLine(message.command);
  return PermanentFix({need, install, replacement}, site, BuildSystem::Get(system));
}

std::string DescribeRemedy(const Need& need, const Install& install) {
  if (!need.library->is_of_toolkit()) return Describe(install);
  if (need.is_for_headers()) return TitleAndPlace(install);
  return install.binaries.file;
}

// Completes the finding with the flags that the launcher would add on this machine. If it could add
// none, gives the reason and another fix. Empty if a symbol turns out not to be the toolkit's.
Diagnosis WithLocalRemedy(Finding finding, const Need& need, DiagnosisContext& context) {
  const bool is_of_toolkit = need.library->is_of_toolkit();
  finding.evidence = {VariableEvidence(need, context)};
  std::string toolkit_root;
  if (is_of_toolkit && context.log().names_toolkit()) toolkit_root = context.nvcc().root;
  const RemedyResult here = context.machine().Remedy(need, toolkit_root);
  if (here.remedy) {
    const Install& install = here.remedy->install;
    finding.evidence.push_back(absl::StrCat("on this machine: ", DescribeRemedy(need, install)));
    FlagFix(need, install, here.remedy->replacement, context).GiveTo(finding);
    return finding;
  }
  // A function of the project's own may well start with "cuda".
  if (need.kind == Need::Kind::kSymbol && is_of_toolkit && !here.problem) return std::nullopt;
  if (here.problem)
    finding.evidence.push_back(absl::StrCat("on this machine: ", here.problem->message));

  // If the problem is with the toolkit in use and has a fix of its own, that fix is preferred to a
  // part from another toolkit.
  const bool has_own_fix = here.problem && here.problem->id != FindingId::kNoInstall;
  const bool must_mend_toolkit = is_of_toolkit && has_own_fix;
  std::optional<Install> other;
  if (!must_mend_toolkit) other = FindElsewhere(need, context);
  if (other) {
    finding.evidence.push_back(absl::StrCat(TitleAndPlace(*other), " has it"));
    finding.fix = UseInstall(*other, context);
  } else if (has_own_fix) {
    finding.fix = here.problem->fix;
  } else {
    finding.fix = FlagFix(need, {.library = need.library}, /*replacement=*/{}, context).text;
  }
  return finding;
}

// The header, library or symbol that the match reports as missing. The name is empty if it reports
// none, and the library is null if the table does not have it.
Need NeedIn(const Match& match) {
  const std::string symbol = match["symbol"];
  if (!symbol.empty()) return {LibraryOfSymbol(symbol), Need::Kind::kSymbol, symbol};
  const std::string link_name = match["link_name"];
  if (!link_name.empty()) return {LibraryOfLinkName(link_name), Need::Kind::kLinkName, link_name};
  return {LibraryOfHeader(match["header"]), Need::Kind::kHeader, match["header"]};
}

}  // namespace

std::vector<NeedSite> NeedSitesIn(absl::string_view diagnostics) {
  std::vector<NeedSite> sites;
  for (const LogMessage& error : ReadLog(diagnostics).errors) {
    for (const Match& match : error.matches) {
      const Need need = NeedIn(match);
      if (need.name.empty()) continue;
      if (need.library == nullptr && !need.is_for_headers()) continue;
      sites.push_back({need, error.include_chain});
      break;
    }
  }
  return sites;
}

Diagnosis DroppedFlag(const Need& need, DiagnosisContext& context) {
  const LogMessage& message = context.message();
  Finding finding = FindingOf(need, message.target);
  finding.place.file = message.source();
  finding.place.include_chain = message.include_chain;
  if (need.library->is_of_toolkit()) {
    const std::string wheels = JoinPath(SiteOf(message.file), "nvidia");
    if (need.is_for_headers() && IsWithin(message.file, wheels)) {
      finding.fix = FixInWheels(need, message.file, wheels);
      return finding;
    }
    if (context.ToolkitIsElsewhere()) {
      finding.fix = FixInLogsToolkit(need, context);
      return finding;
    }
  }
  return WithLocalRemedy(std::move(finding), need, context);
}

std::optional<Install> FindElsewhere(const Need& need, DiagnosisContext& context) {
  return context.WorkingInstall(*need.library, [&](const Install& install) {
    return Provides(install, need, context.machine());
  });
}

void OfferOtherInstalls(const Needs& needs, DiagnosisContext& context, Findings& findings) {
  for (Finding& finding : findings) {
    if (finding.id != FindingId::kPartialInstall && finding.id != FindingId::kNoInstall) continue;
    const auto need = absl::c_find_if(needs, [&](const Need& each) {
      return each.library->key == finding.library && each.name == finding.unmet.name;
    });
    if (need == needs.end()) continue;
    const std::optional<Install> other = FindElsewhere(*need, context);
    if (!other || absl::c_linear_search(finding.unmet.passed_over, other->place())) continue;
    finding.evidence.push_back(absl::StrCat(TitleAndPlace(*other), " has it"));
    // A host compiler gets the toolkit from its own flags, so advice to switch toolkits would not
    // help it.
    if (other->library->is_standalone() || context.runs_nvcc())
      finding.fix = UseInstall(*other, context);
  }
}

}  // namespace cushim
