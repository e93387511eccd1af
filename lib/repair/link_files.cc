#include "lib/repair/link_files.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/library.h"
#include "lib/os/elf.h"
#include "lib/repair/plan.h"
#include "lib/repair/run_path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Whether the link must get the library's static form: it asks for that, or the install has no
// other.
bool WantsArchives(const Invocation& link, const Library& library, const Install& install) {
  if (link.is_static || install.binaries.is_archive()) return true;
  return absl::c_any_of(link.libraries, [&](const LinkedLibrary& linked) {
    if (LibraryOfLinkOption(linked.name) != &library) return false;
    return linked.static_only || IsArchivePath(linked.name) ||
           absl::StrContains(linked.name, "_static");
  });
}

// For each undefined symbol among the `needs`, the first of `files` that defines it.
Words FilesDefining(const Needs& needs, const Words& files) {
  Words undefined;
  for (const Need& need : needs) {
    if (need.kind == Need::Kind::kSymbol) undefined.push_back(need.name);
  }
  Words definers;
  for (const std::string& file : files) {
    if (undefined.empty()) break;
    const Words defined = os::ReadSymbols(file).defined;
    const auto is_defined = [&](const std::string& symbol) {
      return absl::c_linear_search(defined, symbol);
    };
    const size_t resolved = std::erase_if(undefined, is_defined);
    if (resolved > 0) definers.push_back(file);
  }
  return definers;
}

// Whether the remedy has the symbol or the -l name that its need asks for.
bool HasWhatIsAskedFor(const Remedy& remedy, bool archives) {
  const Need& need = remedy.need;
  if (need.kind == Need::Kind::kSymbol) return !remedy.files.empty();
  if (need.kind != Need::Kind::kLinkName) return true;
  const Contents& contents = remedy.contents;
  if (absl::StartsWith(need.name, ":") && contents.HasEntry(need.name.substr(1))) return true;
  if (contents.HasEntry(absl::StrCat("lib", need.name, ".a"))) return true;
  return !archives && contents.HasEntry(absl::StrCat("lib", need.name, ".so"));
}

Finding LacksFileOrSymbol(const Need& need, const Binaries& binaries, bool archives) {
  const Library& library = *need.library;
  const char* noun = need.kind == Need::Kind::kSymbol ? "symbol" : "library";
  std::string why =
      absl::StrCat(Title(library, binaries.version), " in ", binaries.dir(), " has no such ", noun);
  if (archives) absl::StrAppend(&why, " in static form");
  return Unmet(need, FindingId::kPartialInstall, why,
               absl::StrCat("name a ", library.name, " that has it"));
}

// A shared library must be named outright if another library needs it, or if it is to displace a
// copy that the link names by path.
bool MustBeNamed(const std::string& file, const Need& need, const LinkSurvey& survey,
                 const Invocation& link) {
  for (const LinkSurvey::Dependent& dependent : survey.dependents) {
    if (LinkNameOf(dependent.soname) == LinkNameOf(file)) return true;
  }
  if (need.kind != Need::Kind::kLibraryOverride) return false;
  return absl::c_any_of(survey.held, [&](const std::string& held) {
    return IsLinkedByPath(link, held) && LinkNameOf(held) == LinkNameOf(file);
  });
}

// The file names that the linker tries for -l`name`.
Words FileNamesTriedFor(const std::string& name) {
  if (absl::StartsWith(name, ":")) return {name.substr(1)};
  return {absl::StrCat("lib", name, ".so"), absl::StrCat("lib", name, ".a")};
}

// What the project would link to need no repair: the remedy's files, and a file of the install in
// place of each -l name that the remedy serves. A library has several files, so all of the link's
// -l names are tried, and not only the one that was reported.
Replacement ReplacementFor(const Remedy& remedy, const Invocation& link) {
  const Need& need = remedy.need;
  Replacement replacement = {.files = remedy.files};
  if (need.kind != Need::Kind::kLinkName && need.kind != Need::Kind::kLinkAlways) {
    return replacement;
  }
  Words names = {need.name};
  for (const LinkedLibrary& linked : link.libraries) AddOnce(names, linked.name);
  for (const std::string& name : names) {
    const Words tried = FileNamesTriedFor(name);
    for (const ViewEntry& entry : remedy.contents.entries) {
      if (!absl::c_linear_search(tried, entry.name)) continue;
      replacement.names.push_back(name);
      AddOnce(replacement.files, entry.content);
      break;
    }
  }
  return replacement;
}

}  // namespace

RemedyResult RemedyFromInstall(CommandLookup& lookup, const Needs& needs, const LinkSurvey& survey,
                               const Install& install) {
  const Invocation& link = lookup.invocation();
  const Need& need = needs[0];
  const Library& library = *need.library;
  const bool archives = WantsArchives(link, library, install);
  const Words files = LibraryFiles(install, archives);
  Remedy remedy = {need, install, LibraryContents(install)};
  remedy.files = FilesDefining(needs, files);
  if (files.empty() || !HasWhatIsAskedFor(remedy, archives)) {
    // A program's own function may well start with "cuda".
    if (need.kind == Need::Kind::kSymbol && library.is_of_toolkit()) return {};
    return {.problem = LacksFileOrSymbol(need, install.binaries, archives)};
  }

  if (archives) {
    remedy.install.binaries.file = files[0];
    // A library's archives need each other, so a standalone library is linked with all of them.
    if (library.is_standalone()) remedy.files = files;
  } else {
    for (const std::string& file : files) {
      if (MustBeNamed(file, need, survey, link)) AddOnce(remedy.files, file);
    }
  }
  remedy.replacement = ReplacementFor(remedy, link);
  const Words& unknown = lookup.CompiledWith(library.owner()).unknown;
  if (!unknown.empty()) remedy.unknown_object = unknown[0];
  PlaceRunPath(lookup, remedy);
  return {.remedy = std::move(remedy)};
}

}  // namespace cushim
