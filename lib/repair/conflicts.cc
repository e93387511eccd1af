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

// The shadow for a named path that holds no install. Such a `problem` is worth a warning once the
// command takes some other copy, which `used` describes.
Shadow InPlaceOfBadPath(Finding problem, const std::string& used) {
  problem.severity = Severity::kWarning;
  problem.evidence.push_back(absl::StrCat("the command uses ", used, " instead"));
  return {std::move(problem)};
}

// What a command would take for one half of a named install.
struct Reach {
  bool uses_named = false;
  std::optional<Shadow> shadow;
};

// Each tells whether `copy` can stand in for the same half of `named`. If `named` lacks that half,
// only the versions can be compared.
bool IsAsGoodAs(const Headers& copy, const Install& named) {
  if (named.headers.found()) return Interchangeable(copy, named.headers);
  return VersionsAgree(copy.version, named.version());
}

bool IsAsGoodAs(const Binaries& copy, const Install& named) {
  if (named.binaries.found()) return Interchangeable(copy, named.binaries);
  return VersionsAgree(copy.version, named.version());
}

Finding ShadowedHeader(const SearchDir& dir, const Headers& copy, const Install& named) {
  const Library& library = *named.library;
  if (!copy.missing.empty()) return IncompleteCopy(library, copy, named);
  const std::string path = JoinPath(dir.path, library.main_header());
  return {.id = FindingId::kShadowedHeader,
          .message = absl::StrCat(path, " (", Title(library, copy.version), ") comes before ",
                                  Whose(named), Title(library, named.version())),
          .evidence = {absl::StrCat("found first: ", dir.path, " (", Describe(dir.via), ")"),
                       absl::StrCat("named: ", Describe(named))},
          .fix = absl::StrCat("remove that copy, or ", kOverrideAdvice),
          .library = std::string(library.key),
          .place = {.header = std::string(library.main_header())},
          .warn_once_key = absl::StrCat(path, copy.version, named.place())};
}

Finding ShadowedLibrary(const std::string& file, const Binaries& copy, const Install& named) {
  const Library& library = *named.library;
  std::string named_version;
  std::string fix;
  if (named.binaries.found()) {
    named_version = named.binaries.version;
    fix = absl::StrCat("link ", named.binaries.file, " instead, or ", kOverrideAdvice);
  } else {
    named_version = named.version();
    fix = absl::StrCat("link the library of the named install instead, or name it in ",
                       library.prefix, "_LIBRARY and set conflict=override");
  }
  return {.id = FindingId::kShadowedLibrary,
          .message = absl::StrCat("the link takes ", file, " (", Title(library, copy.version),
                                  "), not ", Whose(named), Title(library, named_version)),
          .evidence = {absl::StrCat("named: ", Describe(named))},
          .fix = fix,
          .library = std::string(library.key),
          .warn_once_key = absl::StrCat(file, copy.version, named.place())};
}

// Compares the first copy of the library's headers on the search path with the named install. The
// result is empty if the command compiles nothing or reaches no copy.
Reach ReachOfCompile(CommandLookup& lookup, const Resolution& named) {
  if (!lookup.invocation().preprocesses()) return {};
  const Install& install = named.install;
  const Library& library = *install.library;
  const std::optional<SearchDir> dir = lookup.ReachedHeaders(library);
  if (!dir) return {};
  const std::string path = JoinPath(dir->path, library.main_header());
  if (os::SameFile(path, install.headers.seen_at)) return {.uses_named = true};

  const Headers copy = HeadersIn(library, dir->path);
  if (named.headers_problem) {
    const std::string used = absl::StrCat(Title(library, copy.version), " in ", dir->path);
    return {.shadow = InPlaceOfBadPath(*named.headers_problem, used)};
  }
  if (IsAsGoodAs(copy, install)) return {.uses_named = true};

  Shadow shadow = {ShadowedHeader(*dir, copy, install)};
  // At this level the install is not the user's choice, but PyTorch's or the build environment's.
  if (named.level == Level::kDiscovery) {
    shadow.only_if_included = path;
    shadow.is_from_run = IsOfSuppliedInstall(&library, path, lookup.resolver().env());
  }
  if (install.headers.found()) {
    shadow.override_need = {&library, Need::Kind::kHeaderOverride, dir->path};
  }
  return {.shadow = std::move(shadow)};
}

// Compares each file of the library that the link takes with the named install. The first that
// differs is the shadow. The result is empty if the link takes no such file.
Reach ReachOfLink(CommandLookup& lookup, const Resolution& named) {
  if (!lookup.invocation().links()) return {};
  const Install& install = named.install;
  const Library& library = *install.library;
  const Words files = lookup.LinkedFiles(library);
  for (const std::string& file : files) {
    if (os::SameFile(file, install.binaries.file)) continue;
    const Binaries copy = InstallAt(library, file).binaries;
    if (!copy.found()) continue;
    if (named.binaries_problem) {
      const std::string used = absl::StrCat(file, " (", Title(library, copy.version), ")");
      return {.shadow = InPlaceOfBadPath(*named.binaries_problem, used)};
    }
    if (IsAsGoodAs(copy, install)) continue;

    Shadow shadow = {ShadowedLibrary(file, copy, install)};
    if (named.level == Level::kDiscovery) {
      shadow.is_from_run = IsOfSuppliedInstall(&library, file, lookup.resolver().env());
    }
    if (install.binaries.found()) {
      shadow.override_need = {&library, Need::Kind::kLibraryOverride, file};
    }
    return {.shadow = std::move(shadow)};
  }
  return {.uses_named = !files.empty()};
}

// A conflict if the link, by itself, takes another version of the library than its objects were
// compiled with.
std::optional<Finding> OtherThanObjects(CommandLookup& lookup, const Library& library) {
  const Words files = lookup.LinkedFiles(library);
  if (files.empty()) return std::nullopt;
  const Binaries linked = InstallAt(library, files[0]).binaries;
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
  const auto report = [&](std::optional<Finding> conflict) {
    if (conflict) conflicts.of_install.push_back(*std::move(conflict));
  };
  const Invocation& invocation = lookup.invocation();
  const Torch* torch = lookup.torch();
  if (torch != nullptr) report(OtherCudaThanTorchs(*torch, lookup.OwnToolkit()));
  for (const Library& library : StandaloneLibraries()) {
    const Resolution named = lookup.Known(library);
    if (!named.is_named) {
      if (invocation.links()) report(OtherThanObjects(lookup, library));
      continue;
    }
    Append(conflicts.of_install, named.conflicts);
    if (torch != nullptr) report(OtherThanTorchs(*torch, named));

    Reach compile = ReachOfCompile(lookup, named);
    Reach link = ReachOfLink(lookup, named);
    if (compile.shadow) conflicts.shadows.push_back(*std::move(compile.shadow));
    if (link.shadow) conflicts.shadows.push_back(*std::move(link.shadow));
    if (link.uses_named && named.conflicts.empty()) report(OtherThanObjects(lookup, library));

    const bool is_used = compile.uses_named || link.uses_named;
    const Use use = is_used ? Use::kReached : Use::kUnused;
    conflicts.uses.push_back({named, use});
    if (is_used || invocation.is_nvcc()) report(CudaMismatch(named.install, lookup.OwnToolkit()));
  }
  return conflicts;
}

std::optional<Finding> CudaMismatch(const Install& install, const Install& toolkit) {
  const Library& library = *install.library;
  const int in_use = LeadingNumber(toolkit.version());
  const int major = LeadingNumber(install.version());
  // The files of a release from before CUDA 11 do not say which CUDA they are for, but the
  // library's own major shows that they are too old.
  const bool predates_11 = major > 0 && major <= library.last_major_before_cuda_11 && in_use >= 11;
  int built_for = install.binaries.cuda_major;
  absl::string_view or_earlier = "";
  if (built_for == 0 && predates_11) {
    built_for = 10;
    or_earlier = " or earlier";
  }
  if (built_for == 0 || in_use == 0 || built_for == in_use) return std::nullopt;
  // A mismatch with what PyTorch loads is reported as one with PyTorch.
  if (install.origin.kind == Origin::Kind::kTorch) return std::nullopt;
  return Finding{.id = FindingId::kCudaMajorMismatch,
                 .message = absl::StrCat(Title(library, install.version()), " is built for CUDA ",
                                         built_for, or_earlier, ", but the toolkit is ",
                                         Title(Toolkit(), toolkit.version())),
                 .evidence = {absl::StrCat("library: ", install.binaries.file),
                              absl::StrCat("toolkit: ", toolkit.place())},
                 .fix = absl::StrCat("name a ", library.name, " for CUDA ", in_use,
                                     ", or build with a CUDA ", built_for, " toolkit"),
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
