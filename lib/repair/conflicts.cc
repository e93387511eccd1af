#include "lib/repair/conflicts.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/finding/id.h"
#include "lib/locate/inspect.h"
#include "lib/locate/layout.h"
#include "lib/locate/origin.h"
#include "lib/locate/resolution.h"
#include "lib/locate/run_variables.h"
#include "lib/locate/torch.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/repair/torch_conflicts.h"
#include "lib/state/objects.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kOverrideAdvice =
    "set conflict=override (CUSHIM_CONFLICT=override) to make the named one win";

absl::string_view Whose(const Install& install) {
  return install.origin.kind == Origin::Kind::kTorch ? "torch's " : "the named ";
}

// A path that holds nothing matters once the command uses some other copy in its place.
Shadow InPlaceOfBadPath(Finding problem, const std::string& used) {
  problem.severity = Severity::kWarning;
  problem.evidence.push_back(absl::StrCat("the command uses ", used, " instead"));
  return {std::move(problem)};
}

// Each Check function returns whether the command uses the named install.

bool CheckHeaders(CommandLookup& lookup, const Resolution& named, std::vector<Shadow>& shadows) {
  const Install& install = named.install;
  const Library& library = *install.library;
  const std::optional<SearchDir> dir = lookup.ReachedHeaders(library);
  if (!dir) return false;
  const std::string path = JoinPath(dir->path, library.main_header());
  if (os::SameFile(path, install.headers.seen_at)) return true;
  const Headers copy = HeadersIn(library, dir->path);
  const std::string title = Title(library, copy.version);
  if (named.headers_problem) {
    shadows.push_back(
        InPlaceOfBadPath(*named.headers_problem, absl::StrCat(title, " in ", dir->path)));
    return false;
  }
  if (install.headers.found() ? Interchangeable(copy, install.headers)
                              : VersionsAgree(copy.version, install.version())) {
    return true;
  }
  Shadow shadow = {
      {.id = FindingId::kShadowedHeader,
       .message = absl::StrCat(path, " (", title, ") comes before ", Whose(install),
                               Title(library, install.version())),
       .evidence = {absl::StrCat("found first: ", dir->path, " (", Describe(dir->via), ")"),
                    absl::StrCat("named: ", Describe(install))},
       .fix = absl::StrCat("remove that copy, or ", kOverrideAdvice),
       .library = std::string(library.key),
       .place = {.header = std::string(library.main_header())},
       .warn_once_key = absl::StrCat(path, copy.version, install.place())}};
  if (!copy.missing.empty()) shadow.finding = IncompleteCopy(library, copy, install);
  if (named.level == Level::kDiscovery) {
    shadow.only_if_included = path;
    shadow.is_from_run = IsOfSuppliedInstall(&library, path, lookup.resolver().env());
  }
  if (install.headers.found()) {
    shadow.override_need = {&library, Need::Kind::kHeaderOverride, dir->path};
  }
  shadows.push_back(std::move(shadow));
  return false;
}

bool CheckLink(CommandLookup& lookup, const Resolution& named, std::vector<Shadow>& shadows) {
  const Install& install = named.install;
  const Library& library = *install.library;
  const Words files = lookup.LinkedFiles(&library);
  for (const std::string& file : files) {
    if (os::SameFile(file, install.binaries.file)) continue;
    const Binaries copy = InstallAt(library, file).binaries;
    if (!copy.found()) continue;
    const std::string title = Title(library, copy.version);
    if (named.binaries_problem) {
      shadows.push_back(
          InPlaceOfBadPath(*named.binaries_problem, absl::StrCat(file, " (", title, ")")));
      return false;
    }
    const bool has_own = install.binaries.found();
    if (has_own ? Interchangeable(copy, install.binaries)
                : VersionsAgree(copy.version, install.version())) {
      continue;
    }
    Shadow shadow = {
        {.id = FindingId::kShadowedLibrary,
         .message =
             absl::StrCat("the link takes ", file, " (", title, "), not ", Whose(install),
                          Title(library, has_own ? install.binaries.version : install.version())),
         .evidence = {absl::StrCat("named: ", Describe(install))},
         .fix = has_own
                    ? absl::StrCat("link ", install.binaries.file, " instead, or ", kOverrideAdvice)
                    : absl::StrCat("link the library of the named install instead, or name it in ",
                                   library.prefix, "_LIBRARY and set conflict=override"),
         .library = std::string(library.key),
         .warn_once_key = absl::StrCat(file, copy.version, install.place())}};
    if (has_own) shadow.override_need = {&library, Need::Kind::kLibraryOverride, file};
    shadow.is_from_run = named.level == Level::kDiscovery &&
                         IsOfSuppliedInstall(&library, file, lookup.resolver().env());
    shadows.push_back(std::move(shadow));
    return false;
  }
  return !files.empty();
}

// A link that finds the library by itself may still take another version than its objects had.
std::optional<Finding> OtherThanObjects(CommandLookup& lookup, const Library& library) {
  const Words files = lookup.LinkedFiles(&library);
  const Binaries linked = files.empty() ? Binaries() : InstallAt(library, files[0]).binaries;
  if (!linked.found()) return std::nullopt;
  for (const HeadersUsed& used : lookup.CompiledWith(library).known) {
    if (VersionsAgree(used.version, linked.version)) continue;
    return Finding{
        .id = FindingId::kMixedInstall,
        .message =
            absl::StrCat(Basename(used.user), " was compiled with ", Title(library, used.version),
                         ", but the link takes ", Title(library, linked.version)),
        .evidence = {absl::StrCat("header: ", used.dir), absl::StrCat("library: ", files[0])},
        .fix = "give the compiles and the link one install, and rebuild from clean",
        .library = std::string(library.key),
        .warn_once_key = used.dir + linked.file};
  }
  return std::nullopt;
}

}  // namespace

Conflicts FindConflicts(CommandLookup& lookup) {
  Conflicts conflicts;
  const Invocation& invocation = lookup.invocation();
  const Torch* torch = lookup.torch();
  if (auto other =
          torch != nullptr ? OtherCudaThanTorchs(*torch, lookup.OwnToolkit()) : std::nullopt)
    conflicts.of_install.push_back(*std::move(other));
  for (const Library& library : StandaloneLibraries()) {
    const Resolution named = lookup.Known(library);
    if (!named.is_named) {
      if (auto other = invocation.links() ? OtherThanObjects(lookup, library) : std::nullopt)
        conflicts.of_install.push_back(*std::move(other));
      continue;
    }
    Append(conflicts.of_install, named.conflicts);
    if (auto other = torch != nullptr ? OtherThanTorchs(*torch, named) : std::nullopt)
      conflicts.of_install.push_back(*std::move(other));
    const bool compiled =
        invocation.preprocesses() && CheckHeaders(lookup, named, conflicts.shadows);
    const bool linked = invocation.links() && CheckLink(lookup, named, conflicts.shadows);
    if (auto other =
            linked && named.conflicts.empty() ? OtherThanObjects(lookup, library) : std::nullopt)
      conflicts.of_install.push_back(*std::move(other));
    conflicts.uses.push_back({named, compiled || linked ? Use::kReached : Use::kUnused});
    if (compiled || linked || invocation.is_nvcc()) {
      if (auto mismatch = CudaMismatch(named.install, lookup.OwnToolkit())) {
        conflicts.of_install.push_back(*std::move(mismatch));
      }
    }
  }
  return conflicts;
}

std::optional<Finding> CudaMismatch(const Install& install, const Install& toolkit) {
  const Library& library = *install.library;
  const int in_use = LeadingNumber(toolkit.version());
  const int major = LeadingNumber(install.version());
  const bool predates_11 = major > 0 && major <= library.last_major_before_cuda_11 && in_use >= 11;
  const int built_for =
      install.binaries.cuda_major == 0 && predates_11 ? 10 : install.binaries.cuda_major;
  // A mismatch with what PyTorch loads is reported as one with PyTorch.
  if (built_for == 0 || in_use == 0 || built_for == in_use ||
      install.origin.kind == Origin::Kind::kTorch)
    return std::nullopt;
  return Finding{
      .id = FindingId::kCudaMajorMismatch,
      .message = absl::StrCat(Title(library, install.version()), " is built for CUDA ", built_for,
                              built_for == install.binaries.cuda_major ? "" : " or earlier",
                              ", but the toolkit is ", Title(Toolkit(), toolkit.version())),
      .evidence = {absl::StrCat("library: ", install.binaries.file),
                   absl::StrCat("toolkit: ", toolkit.place())},
      .fix = absl::StrCat("name a ", library.name, " for CUDA ", in_use, ", or build with a CUDA ",
                          built_for, " toolkit"),
      .library = std::string(library.key),
      .warn_once_key = absl::StrCat(install.binaries.file, in_use)};
}

std::optional<Finding> WrongMachine(const Install& install, const std::string& machine) {
  if (install.binaries.RunsOn(machine)) return std::nullopt;
  return Finding{.id = FindingId::kWrongMachine,
                 .severity = Severity::kError,
                 .message = absl::StrCat(install.binaries.file, " is built for ",
                                         install.binaries.machine, ", not ", machine),
                 .evidence = {absl::StrCat("from: ", install.binaries_origin.Text())},
                 .fix = absl::StrCat("name a ", install.library->name, " for ", machine),
                 .library = std::string(install.library->key)};
}

Finding IncompleteCopy(const Library& library, const Headers& copy, const Install& named) {
  const std::string file = JoinPath(copy.dir, library.main_header());
  Finding finding = {
      .id = FindingId::kIncompleteInstall,
      .message = absl::StrCat(file, " is an incomplete copy of ", Title(library, copy.version),
                              ", without ", absl::StrJoin(copy.missing, ", ")),
      .evidence = {"adding another directory would mix headers of two installs"},
      .fix = absl::StrCat("delete ", file),
      .library = std::string(library.key),
      .place = {.header = std::string(library.main_header())},
      .warn_once_key = file};
  if (named.headers.found()) {
    finding.evidence.push_back(absl::StrCat("named: ", Describe(named)));
    absl::StrAppend(&finding.fix, ", or ", kOverrideAdvice);
  }
  return finding;
}

}  // namespace cushim
