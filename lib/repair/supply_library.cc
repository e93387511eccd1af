#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/need.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/discovery.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/locate/version.h"
#include "lib/os/elf.h"
#include "lib/repair/conflicts.h"
#include "lib/repair/plan.h"
#include "lib/repair/run_path.h"
#include "lib/repair/supply.h"
#include "lib/resolve/command_lookup.h"
#include "lib/settings/settings.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

using NeedKind = Need::Kind;

class LibrarySupplier {
 public:
  LibrarySupplier(CommandLookup& lookup, const Needs& needs, bool has_headers)
      : lookup_(lookup), needs_(needs), need_(needs[0]), library_(*need_.library) {
    SurveyLink();
    if (has_headers || library_.kind != Kind::kStandalone) return;
    const bool overridden =
        need_.kind == NeedKind::kLibraryOverride ||
        (lookup.resolver().settings().conflict == Settings::Conflict::kOverride &&
         lookup.Known(library_).is_named);
    std::optional<SearchDir> dir = overridden ? std::nullopt : lookup.ReachedHeaders(library_);
    // With a named install, other headers have been reported or overridden already.
    if (!dir && !lookup.Known(library_).decided()) dir = lookup.HeadersOfObjects(library_);
    if (dir) compiled_with_ = HeadersIn(library_, dir->path);
    // A copy may also be used without being on the search path.
    const Invocation& invocation = lookup.invocation();
    for (const Words* files : {&invocation.sources, &invocation.forced_includes}) {
      for (const std::string& file : *files) {
        Headers beside = HeadersIn(library_, Dirname(JoinPath(invocation.directory, file)));
        if (!beside.version.empty()) compiled_with_ = std::move(beside);
      }
    }
  }

  Answer Run() {
    Wanted wanted = {.binaries = true};
    if (!dependents_.empty()) {
      wanted.preference.major = std::string(MajorOf(VersionInFileName(dependents_[0].soname)));
    }
    if (compiled_with_.found())
      wanted.preference.major = std::string(MajorOf(compiled_with_.version));
    std::vector<Place> first;
    for (const std::string& file : held_) first.push_back({file, FromSearch("the link itself")});
    if (compiled_with_.found())
      first.push_back({compiled_with_.dir, FromSearch("the include path")});
    Answer answer = {.resolution = lookup_.Resolve(library_, wanted, first)};
    const Install& install = answer.resolution.install;
    answer.problem =
        install.binaries.found() ? Obstacle(install) : NothingToSupply(need_, answer.resolution);
    if (!answer.problem) Provide(install, answer);
    // Nobody has complained of this link yet, and a conflict has been reported already.
    if (need_.kind == NeedKind::kLinkAlways) answer.problem.reset();
    return answer;
  }

 private:
  struct Dependent {
    std::string file;  // Empty if only the linker's message tells of it.
    std::string soname;
  };

  bool Needed(NeedKind kind, absl::string_view name) const {
    return absl::c_any_of(needs_,
                          [&](const Need& need) { return need.kind == kind && need.name == name; });
  }

  void SurveyLink() {
    for (const std::string& file : lookup_.LinkedFiles(nullptr)) {
      if (LibraryOfFile(file) == &library_) {
        // If the linker says that it found no such library, then a guess that it would is wrong.
        if (!Needed(NeedKind::kLinkName, LinkNameOf(file)) &&
            !Needed(NeedKind::kLinkName, absl::StrCat(":", Basename(file)))) {
          AddOnce(held_, file);
        }
        continue;
      }
      const absl::StatusOr<os::ElfFile> elf =
          absl::EndsWith(file, ".a") ? os::ElfFile() : os::ReadElf(file);
      for (const std::string& soname : elf.ok() ? elf->needed : Words()) {
        if (LibraryOfFile(soname) == &library_) dependents_.push_back({file, soname});
      }
    }
    for (const Need& need : needs_) {
      if (need.kind == NeedKind::kSoname) dependents_.push_back({"", need.name});
    }
  }

  bool IsInput(const std::string& file) const {
    const Invocation& invocation = lookup_.invocation();
    return absl::c_any_of(invocation.link_inputs, [&](const std::string& input) {
      return !LinkNameOf(input).empty() && JoinPath(invocation.directory, input) == file;
    });
  }

  // Why adding this install's library would be wrong.
  std::optional<Finding> Obstacle(const Install& install) const {
    const Binaries& ours = install.binaries;
    const std::string described = absl::StrCat(Title(library_, ours.version), " (", ours.file,
                                               ", from ", install.binaries_origin.Text(), ")");
    const auto mixes = [&](absl::string_view why, std::string fix) {
      Finding finding = Unmet(need_, FindingId::kWouldMix, why, std::move(fix));
      finding.evidence = {absl::StrCat("cushim did not add ", described)};
      return finding;
    };
    if (auto wrong = WrongMachine(install, MachineOf(lookup_.invocation()))) return wrong;
    for (const auto& [file, soname] : dependents_) {
      if (!ours.is_archive() &&
          VersionsAgree(VersionInFileName(soname), VersionInFileName(ours.soname))) {
        continue;
      }
      return mixes(
          absl::StrCat(file.empty() ? "" : absl::StrCat(file, " needs ", soname, " where "),
                       "the install has ", Basename(ours.file)),
          absl::StrCat("name a ", library_.name, " that has ", soname, ", or rebuild ",
                       file.empty() ? "that library" : file));
    }
    for (const std::string& file : held_) {
      const Binaries held = InstallAt(library_, file).binaries;
      // A file that -l found gives way to an earlier -L. One that the link names stays, and is
      // harmless only if the loader takes it for the same library.
      const bool gives_way = need_.kind == NeedKind::kLibraryOverride &&
                             (!IsInput(file) || (!held.is_archive() && held.soname == ours.soname));
      if (gives_way || !held.found() || Interchangeable(held, ours)) continue;
      return mixes(
          absl::StrCat("the link already holds ", Title(library_, held.version), " (", file, ")"),
          absl::StrCat("link one ", library_.name, " only: replace ", file,
                       ", or name its install"));
    }
    if (!install.is_mixed() && !VersionsAgree(compiled_with_.version, ours.version)) {
      return mixes(
          absl::StrCat("the command compiles with ", Title(library_, compiled_with_.version),
                       " in ", compiled_with_.dir),
          "set conflict=override, or name the install that those headers belong to");
    }
    return std::nullopt;
  }

  bool WantsArchives(const Install& install) const {
    const Invocation& invocation = lookup_.invocation();
    return invocation.is_static || install.binaries.is_archive() ||
           absl::c_any_of(invocation.libraries, [&](const LinkedLibrary& linked) {
             return library_.HasLinkName(linked.name) &&
                    (linked.static_only || absl::StrContains(linked.name, "_static"));
           });
  }

  // Those of `files` that define an undefined symbol.
  Words Definers(const Words& files) const {
    Words symbols;
    for (const Need& need : needs_) {
      if (need.kind == NeedKind::kSymbol) symbols.push_back(need.name);
    }
    Words definers;
    for (const std::string& file : files) {
      if (symbols.empty()) break;
      const Words defined = os::ReadSymbols(file).defined;
      if (std::erase_if(symbols, [&](const std::string& s) {
            return absl::c_linear_search(defined, s);
          }) > 0) {
        definers.push_back(file);
      }
    }
    return definers;
  }

  // A library has several files, and the link may ask for any of them.
  Replacement ReplacementFor(const Supply& supply) const {
    Replacement replacement = {.files = supply.files};
    if (need_.kind != NeedKind::kLinkName && need_.kind != NeedKind::kLinkAlways)
      return replacement;
    Words names = {need_.name};
    for (const LinkedLibrary& linked : lookup_.invocation().libraries) AddOnce(names, linked.name);
    for (const std::string& name : names) {
      const Words spellings = absl::StartsWith(name, ":") ? Words{name.substr(1)}
                                                          : Words{absl::StrCat("lib", name, ".so"),
                                                                  absl::StrCat("lib", name, ".a")};
      const std::vector<Entry>& entries = supply.contents.entries;
      const auto entry = absl::c_find_if(
          entries, [&](const Entry& each) { return absl::c_linear_search(spellings, each.name); });
      if (entry == entries.end()) continue;
      replacement.names.push_back(name);
      AddOnce(replacement.files, entry->content);
    }
    return replacement;
  }

  void Provide(const Install& install, Answer& answer) const {
    const bool archives = WantsArchives(install);
    const Words files = LibraryFiles(install, archives);
    Supply supply = {need_, install, LibraryContents(install)};
    supply.files = Definers(files);
    const auto has = [&](absl::string_view name) {
      return absl::c_any_of(supply.contents.entries,
                            [&](const Entry& entry) { return entry.name == name; });
    };
    const bool name_is_there = need_.kind != NeedKind::kLinkName ||
                               (absl::StartsWith(need_.name, ":") && has(need_.name.substr(1))) ||
                               has(absl::StrCat("lib", need_.name, ".a")) ||
                               (!archives && has(absl::StrCat("lib", need_.name, ".so")));
    if (files.empty() || !name_is_there ||
        (need_.kind == NeedKind::kSymbol && supply.files.empty())) {
      // A program's own function may well start with "cuda".
      if (need_.kind == NeedKind::kSymbol && library_.kind != Kind::kStandalone) return;
      answer.problem = Unmet(
          need_, FindingId::kPartialInstall,
          absl::StrCat(Title(library_, install.binaries.version), " in ", install.binaries.dir(),
                       " has no such ", need_.kind == NeedKind::kSymbol ? "symbol" : "library",
                       archives ? " in static form" : ""),
          absl::StrCat("name a ", library_.name, " that has it"));
      return;
    }
    if (archives) {
      supply.install.binaries.file = files[0];
      if (library_.kind == Kind::kStandalone) supply.files = files;
    } else {
      for (const std::string& file : files) {
        const bool needed = absl::c_any_of(dependents_, [&](const Dependent& d) {
          return LinkNameOf(d.soname) == LinkNameOf(file);
        });
        const bool displaces = need_.kind == NeedKind::kLibraryOverride &&
                               absl::c_any_of(held_, [&](const std::string& held) {
                                 return IsInput(held) && LinkNameOf(held) == LinkNameOf(file);
                               });
        if (needed || displaces) AddOnce(supply.files, file);
      }
    }
    supply.replacement = ReplacementFor(supply);
    PlaceRunPath(lookup_.invocation(), lookup_.resolver().env(), supply);
    answer.supply = std::move(supply);
  }

  CommandLookup& lookup_;
  const Needs& needs_;
  const Need& need_;  // The one that is given as the reason.
  const Library& library_;
  Words held_;                         // Files of this library that the link already takes.
  std::vector<Dependent> dependents_;  // Other libraries on the link that need this one.
  Headers compiled_with_;
};

}  // namespace

Answer SupplyLibrary(CommandLookup& lookup, const Needs& needs, bool has_headers) {
  return LibrarySupplier(lookup, needs, has_headers).Run();
}

}  // namespace cushim
