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
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/discovery.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/locate/origin.h"
#include "lib/locate/resolution.h"
#include "lib/locate/version.h"
#include "lib/os/elf.h"
#include "lib/repair/conflicts.h"
#include "lib/repair/plan.h"
#include "lib/repair/remedy.h"
#include "lib/repair/run_path.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/link_objects.h"
#include "lib/settings/settings.h"
#include "lib/state/objects.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

using NeedKind = Need::Kind;

class LibraryRemedyFinder {
 public:
  LibraryRemedyFinder(CommandLookup& lookup, const Needs& needs, const HeadersUsed& of_sources)
      : lookup_(lookup),
        needs_(needs),
        need_(needs[0]),
        library_(*need_.library),
        compiled_with_(lookup.CompiledWith(is_standalone() ? library_ : Toolkit())) {
    SurveyLink();
    if (!compiled_with_.unknown.empty() && is_standalone()) GuessHeaders();
    compiled_with_.Add(of_sources);
  }

  RemedyResult Run() {
    Wanted wanted = {.binaries = true};
    if (!dependents_.empty()) {
      wanted.preference.major = std::string(MajorOf(VersionInFileName(dependents_[0].soname)));
    }
    const std::vector<HeadersUsed>& known = compiled_with_.known;
    if (!known.empty()) wanted.preference.major = known[0].version;
    std::vector<Place> first;
    for (const std::string& file : held_) first.push_back({file, FromSearch("the link itself")});
    if (!known.empty()) first.push_back({known[0].dir, FromSearch("the include path")});
    RemedyResult answer = {.resolution = lookup_.Resolve(library_, wanted, first)};
    const Install& install = answer.resolution.install;
    answer.problem =
        install.binaries.found() ? WhyNotToAdd(install) : WhyNoRemedy(need_, answer.resolution);
    if (answer.problem && answer.problem->id == FindingId::kNoInstall && !known.empty() &&
        is_standalone())
      answer.problem = NoneOfVersion(known[0], answer.problem->evidence);
    if (!answer.problem) answer.problem = Ambiguity(answer.resolution);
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

  bool is_standalone() const { return library_.is_standalone(); }

  // For objects that were compiled without cushim, the build's flags are the best evidence.
  void GuessHeaders() {
    const bool overridden =
        need_.kind == NeedKind::kLibraryOverride ||
        (lookup_.resolver().settings().conflict == Settings::Conflict::kOverride &&
         lookup_.Known(library_).is_named);
    if (overridden) return;
    std::optional<SearchDir> dir = lookup_.ReachedHeaders(library_);
    if (!dir) dir = lookup_.HeadersGivenToObjects(library_);
    if (!dir) return;
    const Headers headers = HeadersIn(library_, dir->path);
    compiled_with_.Add({&library_, headers.version, headers.dir, compiled_with_.unknown[0]});
    compiled_with_.unknown.clear();
  }

  std::string CompiledWithText(const HeadersUsed& used) const {
    const std::string user = used.user.empty() ? "the command compiles"
                                               : absl::StrCat(Basename(used.user), " was compiled");
    return absl::StrCat(user, " with ", Title(*used.library, used.version), " in ", used.dir);
  }

  std::string MatchingFix(const HeadersUsed& used) const {
    const Library& library = *used.library;
    if (is_standalone() && lookup_.Known(library).is_named) {
      return absl::StrCat("set conflict=override, or remove ", used.dir,
                          " from the include path, and compile again; or name the install that "
                          "those headers belong to, in ",
                          library.prefix, "_ROOT");
    }
    return absl::StrCat("set ",
                        is_standalone() ? absl::StrCat(library.prefix, "_ROOT") : "CUDA_HOME",
                        " to an install of ", Title(library, used.version),
                        "; or compile again with the headers of the one to link");
  }

  Finding NoneOfVersion(const HeadersUsed& used, const Words& passed_over) const {
    Finding finding = Unmet(need_, FindingId::kWouldMix,
                            absl::StrCat(CompiledWithText(used), ", whose library was not found"),
                            MatchingFix(used));
    finding.evidence = passed_over;
    return finding;
  }

  // With objects of unknown origin, a search proves nothing unless it finds only one version.
  std::optional<Finding> Ambiguity(const Resolution& found) const {
    if (compiled_with_.unknown.empty() || found.level != Level::kDiscovery || found.is_named ||
        !held_.empty())
      return std::nullopt;
    const std::string version =
        is_standalone() ? found.install.version() : lookup_.ResolveToolkit().install.version();
    const auto other = absl::c_find_if(found.passed_over, [&](const PassedOver& other) {
      return !VersionsAgree(other.version, is_standalone() ? version : MajorOf(version));
    });
    if (other == found.passed_over.end()) return std::nullopt;
    Finding finding = Unmet(
        need_, FindingId::kWouldMix,
        absl::StrCat("cushim cannot tell which version ", Basename(compiled_with_.unknown[0]),
                     " was compiled with"),
        absl::StrCat("set ", is_standalone() ? absl::StrCat(library_.prefix, "_ROOT") : "CUDA_HOME",
                     " to that install; or compile it again through cushim"));
    finding.evidence = {absl::StrCat("found: ", Describe(found.install)),
                        absl::StrCat("and: ", other->what, " (from ", other->origin.Text(), ")")};
    return finding;
  }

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
  std::optional<Finding> WhyNotToAdd(const Install& install) const {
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
    // The libraries of a toolkit keep their interface within its major version.
    const std::string version =
        is_standalone() ? ours.version
                        : std::string(MajorOf(lookup_.ResolveToolkit().install.version()));
    for (const HeadersUsed& used : compiled_with_.known) {
      if (!VersionsAgree(used.version, version))
        return mixes(CompiledWithText(used), MatchingFix(used));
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
  Replacement ReplacementFor(const Remedy& remedy) const {
    Replacement replacement = {.files = remedy.files};
    if (need_.kind != NeedKind::kLinkName && need_.kind != NeedKind::kLinkAlways)
      return replacement;
    Words names = {need_.name};
    for (const LinkedLibrary& linked : lookup_.invocation().libraries) AddOnce(names, linked.name);
    for (const std::string& name : names) {
      const Words spellings = absl::StartsWith(name, ":") ? Words{name.substr(1)}
                                                          : Words{absl::StrCat("lib", name, ".so"),
                                                                  absl::StrCat("lib", name, ".a")};
      const std::vector<ViewEntry>& entries = remedy.contents.entries;
      const auto entry = absl::c_find_if(entries, [&](const ViewEntry& each) {
        return absl::c_linear_search(spellings, each.name);
      });
      if (entry == entries.end()) continue;
      replacement.names.push_back(name);
      AddOnce(replacement.files, entry->content);
    }
    return replacement;
  }

  void Provide(const Install& install, RemedyResult& answer) const {
    const bool archives = WantsArchives(install);
    const Words files = LibraryFiles(install, archives);
    Remedy remedy = {need_, install, LibraryContents(install)};
    remedy.files = Definers(files);
    const auto has = [&](absl::string_view name) {
      return absl::c_any_of(remedy.contents.entries,
                            [&](const ViewEntry& entry) { return entry.name == name; });
    };
    const bool name_is_there = need_.kind != NeedKind::kLinkName ||
                               (absl::StartsWith(need_.name, ":") && has(need_.name.substr(1))) ||
                               has(absl::StrCat("lib", need_.name, ".a")) ||
                               (!archives && has(absl::StrCat("lib", need_.name, ".so")));
    if (files.empty() || !name_is_there ||
        (need_.kind == NeedKind::kSymbol && remedy.files.empty())) {
      // A program's own function may well start with "cuda".
      if (need_.kind == NeedKind::kSymbol && library_.is_of_toolkit()) return;
      answer.problem = Unmet(
          need_, FindingId::kPartialInstall,
          absl::StrCat(Title(library_, install.binaries.version), " in ", install.binaries.dir(),
                       " has no such ", need_.kind == NeedKind::kSymbol ? "symbol" : "library",
                       archives ? " in static form" : ""),
          absl::StrCat("name a ", library_.name, " that has it"));
      return;
    }
    if (archives) {
      remedy.install.binaries.file = files[0];
      if (library_.is_standalone()) remedy.files = files;
    } else {
      for (const std::string& file : files) {
        const bool needed = absl::c_any_of(dependents_, [&](const Dependent& d) {
          return LinkNameOf(d.soname) == LinkNameOf(file);
        });
        const bool displaces = need_.kind == NeedKind::kLibraryOverride &&
                               absl::c_any_of(held_, [&](const std::string& held) {
                                 return IsInput(held) && LinkNameOf(held) == LinkNameOf(file);
                               });
        if (needed || displaces) AddOnce(remedy.files, file);
      }
    }
    remedy.replacement = ReplacementFor(remedy);
    const Words& unknown = lookup_.CompiledWith(is_standalone() ? library_ : Toolkit()).unknown;
    if (!unknown.empty()) remedy.unknown_object = unknown[0];
    PlaceRunPath(lookup_, remedy);
    answer.remedy = std::move(remedy);
  }

  CommandLookup& lookup_;
  const Needs& needs_;
  const Need& need_;  // The one that is given as the reason.
  const Library& library_;
  ObjectHeaders compiled_with_;
  Words held_;                         // Files of this library that the link already takes.
  std::vector<Dependent> dependents_;  // Other libraries on the link that need this one.
};

}  // namespace

RemedyResult RemedyForLibrary(CommandLookup& lookup, const Needs& needs,
                              const HeadersUsed& of_sources) {
  return LibraryRemedyFinder(lookup, needs, of_sources).Run();
}

}  // namespace cushim
