#include "lib/repair/conflicts.h"

#include <string>
#include <string_view>
#include <utility>

#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/locate/inspect.h"
#include "lib/locate/layout.h"
#include "lib/locate/resolution.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/state/choices.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr std::string_view kOverrideAdvice =
    "set conflict=override (CUSHIM_CONFLICT=override) to make the named one win";

// A path that holds nothing matters once the command uses some other copy in its place.
Shadow InPlaceOfBadPath(Finding problem, const std::string& used) {
  problem.severity = Severity::kWarning;
  problem.evidence.push_back(Cat("the command uses ", used, " instead"));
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
    shadows.push_back(InPlaceOfBadPath(*named.headers_problem, Cat(title, " in ", dir->path)));
    return false;
  }
  if (install.headers.found() ? Interchangeable(copy, install.headers)
                              : VersionsAgree(copy.version, install.version())) {
    return true;
  }
  Shadow shadow = {{.id = "shadowed-header",
                    .message = Cat(path, " (", title, ") comes before the named ",
                                   Title(library, install.version())),
                    .evidence = {Cat("found first: ", dir->path, " (", Describe(dir->via), ")"),
                                 Cat("named: ", Describe(install))},
                    .fix = Cat("remove that copy, or ", kOverrideAdvice),
                    .library = std::string(library.key),
                    .header = std::string(library.main_header())}};
  if (!copy.missing.empty()) shadow.finding = IncompleteCopy(library, copy, install);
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
      shadows.push_back(InPlaceOfBadPath(*named.binaries_problem, Cat(file, " (", title, ")")));
      return false;
    }
    const bool has_own = install.binaries.found();
    if (has_own ? Interchangeable(copy, install.binaries)
                : VersionsAgree(copy.version, install.version())) {
      continue;
    }
    Shadow shadow = {
        {.id = "shadowed-library",
         .message = Cat("the link takes ", file, " (", title, "), not the named ",
                        Title(library, has_own ? install.binaries.version : install.version())),
         .evidence = {Cat("named: ", Describe(install))},
         .fix = has_own
                    ? Cat("link ", install.binaries.file, " instead, or ", kOverrideAdvice)
                    : Cat("set ", library.prefix, "_LIBRARY to the library of the named install"),
         .library = std::string(library.key)}};
    if (has_own) shadow.override_need = {&library, Need::Kind::kLibraryOverride, file};
    shadows.push_back(std::move(shadow));
    return false;
  }
  return !files.empty();
}

}  // namespace

Conflicts FindConflicts(CommandLookup& lookup) {
  Conflicts conflicts;
  const Invocation& invocation = lookup.invocation();
  for (const Library& library : Libraries()) {
    if (library.kind != Kind::kStandalone) continue;
    const Resolution& named = lookup.Known(library);
    if (!lookup.resolver().IsNamed(named)) continue;
    Append(conflicts.of_install, named.conflicts);
    const bool compiled =
        invocation.preprocesses() && CheckHeaders(lookup, named, conflicts.shadows);
    const bool linked = invocation.links() && CheckLink(lookup, named, conflicts.shadows);
    if (compiled || linked) lookup.resolver().RecordUse(named, Use::kReached);
    if (named.install.binaries.cuda_major > 0 && (compiled || linked || invocation.is_nvcc())) {
      if (auto mismatch = CudaMismatch(named.install, lookup.OwnToolkit())) {
        conflicts.of_install.push_back(*std::move(mismatch));
      }
    }
  }
  return conflicts;
}

std::optional<Finding> CudaMismatch(const Install& install, const Install& toolkit) {
  const int built_for = install.binaries.cuda_major;
  const int in_use = LeadingNumber(toolkit.version());
  if (built_for == 0 || in_use == 0 || built_for == in_use) return std::nullopt;
  const Library& library = *install.library;
  return Finding{
      .id = "cuda-major-mismatch",
      .message =
          Cat(Title(library, install.version()), " is built for CUDA ", std::to_string(built_for),
              ", but the toolkit is ", Title(Toolkit(), toolkit.version())),
      .evidence = {Cat("library: ", install.binaries.file), Cat("toolkit: ", toolkit.place())},
      .fix = Cat("name a ", library.name, " for CUDA ", std::to_string(in_use),
                 ", or build with a CUDA ", std::to_string(built_for), " toolkit"),
      .library = std::string(library.key)};
}

Finding IncompleteCopy(const Library& library, const Headers& copy, const Install& named) {
  const std::string file = JoinPath(copy.dir, library.main_header());
  Finding finding = {
      .id = "incomplete-install",
      .message = Cat(file, " is an incomplete copy of ", Title(library, copy.version), ", without ",
                     JoinWords(copy.missing, ", ")),
      .evidence = {"adding another directory would mix headers of two installs"},
      .fix = Cat("delete ", file),
      .library = std::string(library.key),
      .header = std::string(library.main_header())};
  if (named.headers.found()) {
    finding.evidence.push_back(Cat("named: ", Describe(named)));
    finding.fix += Cat(", or ", kOverrideAdvice);
  }
  return finding;
}

}  // namespace cushim
