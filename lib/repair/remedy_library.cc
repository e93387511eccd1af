// Chooses the install for a link, and refuses one that would put two versions in a program.
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/discovery.h"
#include "lib/locate/inspect.h"
#include "lib/locate/install.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/locate/origin.h"
#include "lib/locate/resolution.h"
#include "lib/locate/version.h"
#include "lib/repair/conflicts.h"
#include "lib/repair/link_files.h"
#include "lib/repair/link_survey.h"
#include "lib/repair/remedy.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/link_objects.h"
#include "lib/settings/settings.h"
#include "lib/state/objects.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The variable that a fix tells the user to set.
std::string RootVariableOf(const Library& library) {
  if (library.is_of_toolkit()) return "CUDA_HOME";
  return absl::StrCat(library.prefix, "_ROOT");
}

std::string CompiledWithText(const HeadersUsed& used) {
  std::string user = "the command compiles";
  if (!used.user.empty()) user = absl::StrCat(Basename(used.user), " was compiled");
  return absl::StrCat(user, " with ", Title(*used.library, used.version), " in ", used.dir);
}

class LibraryRemedyFinder {
 public:
  LibraryRemedyFinder(CommandLookup& lookup, const Needs& needs, const HeadersUsed& of_sources)
      : lookup_(lookup),
        needs_(needs),
        need_(needs[0]),
        library_(*need_.library),
        compiled_with_(lookup.CompiledWith(library_.owner())),
        survey_(SurveyLink(lookup, needs)) {
    if (!compiled_with_.unknown.empty() && library_.is_standalone()) GuessHeaders();
    compiled_with_.Add(of_sources);
  }

  RemedyResult Run() {
    Resolution resolution = Resolve();
    RemedyResult answer = {.problem = WhyNotToUse(resolution)};
    if (!answer.problem) answer = RemedyFromInstall(lookup_, needs_, survey_, resolution.install);
    answer.resolution = std::move(resolution);
    // Under inject=always the link has not failed, and any conflict has been reported already.
    if (need_.kind == Need::Kind::kLinkAlways) answer.problem.reset();
    return answer;
  }

 private:
  // Asks for the version that the objects were compiled with, or else that other libraries need. A
  // search starts beside the files that the link already takes, and beside the objects' headers.
  Resolution Resolve() {
    const std::vector<HeadersUsed>& known = compiled_with_.known;
    Wanted wanted = {.binaries = true};
    std::vector<Place> first;
    for (const std::string& file : survey_.held) {
      first.push_back({file, FromSearch("the link itself")});
    }
    if (!known.empty()) {
      wanted.preference.major = known[0].version;
      first.push_back({known[0].dir, FromSearch("the include path")});
    } else if (!survey_.dependents.empty()) {
      const std::string needed = VersionInFileName(survey_.dependents[0].soname);
      wanted.preference.major = std::string(MajorOf(needed));
    }
    return lookup_.Resolve(library_, wanted, first);
  }

  // The first reason not to link the resolved install; empty if there is none.
  std::optional<Finding> WhyNotToUse(const Resolution& resolution) const {
    const Install& install = resolution.install;
    if (!install.binaries.found()) return WhyNoLibrary(resolution);
    if (auto problem = WrongMachine(install, MachineOf(lookup_.invocation()))) return problem;
    if (auto problem = MixesWithDependents(install)) return problem;
    if (auto problem = MixesWithHeldFiles(install)) return problem;
    if (auto problem = MixesWithObjects(install)) return problem;
    return Ambiguity(resolution);
  }

  // For objects that were compiled without cushim, takes the headers that the build's flags lead to
  // as the ones that they used. If no flag leads to any, the objects stay unknown.
  void GuessHeaders() {
    // Under an override the compiles got the named headers, whatever their flags say.
    if (need_.kind == Need::Kind::kLibraryOverride) return;
    const bool overrides = lookup_.resolver().settings().conflict == Settings::Conflict::kOverride;
    if (overrides && lookup_.Known(library_).is_named) return;
    std::optional<SearchDir> dir = lookup_.ReachedHeaders(library_);
    if (!dir) dir = lookup_.HeadersGivenToObjects(library_);
    if (!dir) return;
    const Headers headers = HeadersIn(library_, dir->path);
    compiled_with_.Add({&library_, headers.version, headers.dir, compiled_with_.unknown[0]});
    compiled_with_.unknown.clear();
  }

  // The fix that makes the linked library match the `used` headers.
  std::string MatchingFix(const HeadersUsed& used) const {
    const Library& library = *used.library;
    if (library_.is_standalone() && lookup_.Known(library).is_named) {
      return absl::StrCat("set conflict=override, or remove ", used.dir,
                          " from the include path, and compile again; or name the install that "
                          "those headers belong to, in ",
                          library.prefix, "_ROOT");
    }
    return absl::StrCat("set ", RootVariableOf(library), " to an install of ",
                        Title(library, used.version),
                        "; or compile again with the headers of the one to link");
  }

  // If the objects' headers limited the search to one version, the error says so, and not just that
  // no install was found.
  Finding WhyNoLibrary(const Resolution& resolution) const {
    Finding general = WhyNoRemedy(need_, resolution);
    const bool wanted_one_version = library_.is_standalone() && !compiled_with_.known.empty();
    if (general.id != FindingId::kNoInstall || !wanted_one_version) return general;
    const HeadersUsed& used = compiled_with_.known[0];
    Finding finding = Unmet(need_, FindingId::kWouldMix,
                            absl::StrCat(CompiledWithText(used), ", whose library was not found"),
                            MatchingFix(used));
    finding.evidence = general.evidence;
    return finding;
  }

  // The version that headers must agree with: `own` for a standalone library. The libraries of a
  // toolkit keep their interface within the toolkit's major version.
  std::string InterfaceVersion(const std::string& own) const {
    if (library_.is_standalone()) return own;
    return std::string(MajorOf(lookup_.ResolveToolkit().install.version()));
  }

  // An error if the headers of some object are unknown, and a search found several versions, any of
  // which the object may have been compiled with. An install that is named, or that the link
  // already takes, is not in doubt.
  std::optional<Finding> Ambiguity(const Resolution& found) const {
    const bool is_only_found =
        found.level == Level::kDiscovery && !found.is_named && survey_.held.empty();
    if (compiled_with_.unknown.empty() || !is_only_found) return std::nullopt;
    const std::string version = InterfaceVersion(found.install.version());
    const auto other = absl::c_find_if(found.passed_over, [&](const PassedOver& each) {
      return !VersionsAgree(each.version, version);
    });
    if (other == found.passed_over.end()) return std::nullopt;
    Finding finding = Unmet(need_, FindingId::kWouldMix,
                            absl::StrCat("cushim cannot tell which version ",
                                         Basename(compiled_with_.unknown[0]), " was compiled with"),
                            absl::StrCat("set ", RootVariableOf(library_),
                                         " to that install; or compile it again through cushim"));
    finding.evidence = {absl::StrCat("found: ", Describe(found.install)),
                        absl::StrCat("and: ", other->what, " (from ", other->origin.Text(), ")")};
    return finding;
  }

  Finding WouldMix(const Install& install, absl::string_view why, std::string fix) const {
    const Binaries& ours = install.binaries;
    Finding finding = Unmet(need_, FindingId::kWouldMix, why, std::move(fix));
    finding.evidence = {absl::StrCat("cushim did not add ", Title(library_, ours.version), " (",
                                     ours.file, ", from ", install.binaries_origin.Text(), ")")};
    return finding;
  }

  // An error if another library on the link needs a soname that the install does not have.
  std::optional<Finding> MixesWithDependents(const Install& install) const {
    const Binaries& ours = install.binaries;
    for (const auto& [file, soname] : survey_.dependents) {
      const bool is_satisfied = !ours.is_archive() && VersionsAgree(VersionInFileName(soname),
                                                                    VersionInFileName(ours.soname));
      if (is_satisfied) continue;
      std::string why = absl::StrCat("the install has ", Basename(ours.file));
      std::string dependent = "that library";
      if (!file.empty()) {
        why = absl::StrCat(file, " needs ", soname, " where ", why);
        dependent = file;
      }
      return WouldMix(
          install, why,
          absl::StrCat("name a ", library_.name, " that has ", soname, ", or rebuild ", dependent));
    }
    return std::nullopt;
  }

  // Whether the override makes `file`, which the link already takes, harmless. A file that -l found
  // gives way to an earlier -L. One that the link names by path stays, and is harmless only if the
  // loader takes it for the same library.
  bool GivesWay(const std::string& file, const Binaries& held, const Binaries& ours) const {
    if (need_.kind != Need::Kind::kLibraryOverride) return false;
    if (!IsLinkedByPath(lookup_.invocation(), file)) return true;
    return !held.is_archive() && held.soname == ours.soname;
  }

  std::optional<Finding> MixesWithHeldFiles(const Install& install) const {
    const Binaries& ours = install.binaries;
    for (const std::string& file : survey_.held) {
      const Binaries held = InstallAt(library_, file).binaries;
      if (GivesWay(file, held, ours) || !held.found() || Interchangeable(held, ours)) continue;
      return WouldMix(
          install,
          absl::StrCat("the link already holds ", Title(library_, held.version), " (", file, ")"),
          absl::StrCat("link one ", library_.name, " only: replace ", file,
                       ", or name its install"));
    }
    return std::nullopt;
  }

  std::optional<Finding> MixesWithObjects(const Install& install) const {
    const std::string version = InterfaceVersion(install.binaries.version);
    for (const HeadersUsed& used : compiled_with_.known) {
      if (VersionsAgree(used.version, version)) continue;
      return WouldMix(install, CompiledWithText(used), MatchingFix(used));
    }
    return std::nullopt;
  }

  CommandLookup& lookup_;
  const Needs& needs_;
  const Need& need_;  // The one that is given as the reason.
  const Library& library_;
  ObjectHeaders compiled_with_;
  LinkSurvey survey_;
};

}  // namespace

RemedyResult RemedyForLibrary(CommandLookup& lookup, const Needs& needs,
                              const HeadersUsed& of_sources) {
  return LibraryRemedyFinder(lookup, needs, of_sources).Run();
}

}  // namespace cushim
