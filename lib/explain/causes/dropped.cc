#include "lib/explain/causes/dropped.h"

#include <string>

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
  return absl::c_any_of(
      LibraryFiles(install, install.binaries.is_archive()), [&](const std::string& file) {
        return need.kind == Need::Kind::kSymbol
                   ? absl::c_linear_search(machine.SymbolsDefinedBy(file), need.name)
                   : LinkNameOf(file) == need.name;
      });
}

// The variable that names the library, in the log if it shows one, and else in this shell.
std::string VariableEvidence(const Need& need, const DiagnosisContext& context) {
  const Part other_half = need.is_for_headers() ? Part::kBinaries : Part::kHeaders;
  const std::string& command = context.message().command;
  for (const bool in_log : {true, false}) {
    for (const Variable& variable : VariablesOf(*need.library)) {
      const auto logged = context.log()->variables.find(variable.name);
      std::string value(context.env().Get(variable.name));
      if (in_log) value = logged != context.log()->variables.end() ? logged->second : "";
      if (value.empty() || variable.part == other_half) continue;
      std::string set =
          absl::StrCat(variable.name, "=", value, " is set ", in_log ? "in the log" : "here");
      if (absl::StrContains(command,
                            absl::StrCat(Tidy(value), variable.part == Part::kRoot ? "/" : "")))
        return absl::StrCat(set, " and reached the command, so what is missing is not there");
      return absl::StrCat(set, " but never reached the command");
    }
  }
  return "";
}

std::string FileNameOf(const Need& need) {
  if (need.is_for_headers() || need.kind == Need::Kind::kSoname) return need.name;
  return absl::StrCat(
      "lib", need.kind == Need::Kind::kLinkName ? need.name : need.library->main_library(), ".so");
}

// This machine's files would mix two toolkits, so the fix keeps to the log's.
std::string FixInLogsToolkit(const Need& need, DiagnosisContext& context) {
  const std::string root = context.ToolkitRoot();
  std::string install = InstallPartFix(FileNameOf(need), root, context.ToolkitVersion());
  if (need.is_for_headers() && context.MayBeNvcc() && context.log()->compiles_cuda) return install;
  const std::string toolkit = root.empty() ? "TOOLKIT" : root;
  const Words flags = need.is_for_headers()
                          ? Words{"-isystem", JoinPath(toolkit, "include")}
                          : Words{"-L", JoinPath(toolkit, "lib64"),
                                  absl::StrCat("-l", LinkNameOf(FileNameOf(need)))};
  return absl::StrCat("add ", ShellJoin(flags), "; if ", FileNameOf(need), " is not there, ",
                      install);
}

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
  const BuildSystem::Id system =
      has_command ? BuildSystemOfLine(message.command) : context.system();
  return PermanentFix({need, install, replacement}, site, BuildSystem::Get(system));
}

}  // namespace

std::vector<NeedSite> NeedSitesIn(absl::string_view diagnostics) {
  std::vector<NeedSite> sites;
  for (const LogMessage& error : ReadLog(diagnostics).errors) {
    for (const Match& match : error.matches) {
      Need need = {LibraryOfHeader(match["header"]), Need::Kind::kHeader, match["header"]};
      if (const std::string name = match["link_name"]; !name.empty())
        need = {LibraryOfLinkName(name), Need::Kind::kLinkName, name};
      if (const std::string name = match["symbol"]; !name.empty())
        need = {LibraryOfSymbol(name), Need::Kind::kSymbol, name};
      if (need.name.empty() || (need.library == nullptr && !need.is_for_headers())) continue;
      sites.push_back({need, error.include_chain});
      break;
    }
  }
  return sites;
}

Diagnosis DroppedFlag(const Need& need, DiagnosisContext& context) {
  if (context.log() == nullptr) return std::nullopt;
  const LogMessage& message = context.message();
  Finding finding = FindingOf(need, message.target);
  finding.place.file = message.source();
  finding.place.include_chain = message.include_chain;
  const bool is_of_toolkit = need.library->is_of_toolkit();
  // A wheel's header asks for one of another wheel, and no other toolkit's may stand in for that.
  if (const std::string site = SiteOf(message.file);
      is_of_toolkit && need.is_for_headers() && IsWithin(message.file, JoinPath(site, "nvidia"))) {
    const std::string major = FirstMatch(message.file, R"(/nvidia/cu(\d+)/)");
    finding.fix = InstallPartFix(need.name, JoinPath(site, "nvidia"), major.empty() ? "12" : major);
    if (major.empty()) finding.fix += ", and add its include directory";
    return finding;
  }
  if (is_of_toolkit && !context.nvcc().found() && context.log()->names_toolkit()) {
    finding.fix = FixInLogsToolkit(need, context);
    return finding;
  }

  finding.evidence = {VariableEvidence(need, context)};
  const RemedyResult here = context.machine().Remedy(
      need, is_of_toolkit && context.log()->names_toolkit() ? context.nvcc().root : "");
  if (here.remedy) {
    const Install& install = here.remedy->install;
    const std::string part = need.is_for_headers() ? TitleAndPlace(install) : install.binaries.file;
    finding.evidence.push_back(
        absl::StrCat("on this machine: ", is_of_toolkit ? part : Describe(install)));
    FlagFix(need, here.remedy->install, here.remedy->replacement, context).GiveTo(finding);
    return finding;
  }
  // A function of the project's own may well start with "cuda".
  if (need.kind == Need::Kind::kSymbol && is_of_toolkit && !here.problem) return std::nullopt;
  if (here.problem)
    finding.evidence.push_back(absl::StrCat("on this machine: ", here.problem->message));
  const bool has_own_fix = here.problem && here.problem->id != FindingId::kNoInstall;
  const std::optional<Install> other =
      is_of_toolkit && has_own_fix ? std::nullopt : FindElsewhere(need, context);
  if (other) {
    finding.evidence.push_back(absl::StrCat(TitleAndPlace(*other), " has it"));
    finding.fix = UseInstall(*other, context);
  } else {
    finding.fix = has_own_fix ? here.problem->fix
                              : FlagFix(need, {.library = need.library}, {}, context).text;
  }
  return finding;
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
    const std::optional<Install> other =
        need != needs.end() ? FindElsewhere(*need, context) : std::nullopt;
    if (!other || absl::c_linear_search(finding.unmet.passed_over, other->place())) continue;
    finding.evidence.push_back(absl::StrCat(TitleAndPlace(*other), " has it"));
    // A host compile takes its toolkit from its own flags, which no setting changes.
    if (other->library->is_standalone() || context.runs_nvcc())
      finding.fix = UseInstall(*other, context);
  }
}

}  // namespace cushim
