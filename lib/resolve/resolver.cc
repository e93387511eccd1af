#include "lib/resolve/resolver.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/build/build_system.h"
#include "lib/command/toolkit.h"
#include "lib/finding/id.h"
#include "lib/locate/named_install.h"
#include "lib/locate/origin.h"
#include "lib/locate/python.h"
#include "lib/locate/toolkit_files.h"
#include "lib/locate/version.h"
#include "lib/state/objects.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

std::string FingerprintOf(const Naming& naming, const std::string& machine) {
  if (naming.empty()) return "";
  return absl::StrCat(naming.Fingerprint(), machine);
}

// The install that `torch` loads. Undecided if there is none, or if it lacks the wanted headers:
// libtorch bundles libraries without their headers, which must then come from elsewhere.
Resolution LoadedBy(const Torch& torch, const Library& library, const Wanted& wanted) {
  Install install = torch.InstallOf(library);
  const bool lacks_headers = wanted.headers && !install.headers.found();
  if (!install.found() || lacks_headers) return Resolution::Undecided(library);
  return {.level = Level::kDiscovery, .install = std::move(install)};
}

// Values that lead to `install` again. A variant is named by its package's root, so that each
// command gets the variant for its own CUDA major.
Naming NamingOfInstall(const Install& install) {
  const auto place = [&](const std::string& dir) {
    return install.is_variant() ? RootOf(dir) : dir;
  };
  Naming naming;
  if (install.headers.found()) {
    naming.environment.push_back({install.origin, Part::kHeaders, place(install.headers.dir)});
  }
  if (install.binaries.found()) {
    naming.environment.push_back(
        {install.binaries_origin, Part::kBinaries, place(install.binaries.dir())});
  }
  return naming;
}

}  // namespace

Resolver::Resolver(Settings settings, os::Environment env, Build build, bool reuse_stored)
    : settings_(std::move(settings)),
      env_(std::move(env)),
      build_(std::move(build)),
      state_(build_, env_),
      stored_(LoadChoices(state_)),
      reuse_stored_(reuse_stored),
      build_sites_(BuildSitePackages(env_)) {}

std::optional<Resolution> Resolver::StoredAnswer(const Library& library,
                                                 const std::string& machine) const {
  if (!reuse_stored_) return std::nullopt;
  const Choice* stored = FindChoice(stored_, library);
  if (stored == nullptr) return std::nullopt;
  const Resolution& answer = stored->resolution;
  // Only what the user named is the same for each command. A search may come out differently, and
  // so may the choice among a package's variants for each CUDA major.
  if (!answer.is_by_user() || answer.install.is_variant()) return std::nullopt;
  if (answer.naming != FingerprintOf(NamingOf(library), machine)) return std::nullopt;
  if (stored->fingerprint != answer.install.Fingerprint()) return std::nullopt;

  Resolution same = answer;
  same.is_named = true;
  same.is_stored = true;
  return same;
}

Resolution Resolver::Resolve(const Library& library, const Query& query) {
  const Preference& preference = query.wanted.preference;
  if (std::optional<Resolution> same = StoredAnswer(library, preference.machine)) {
    return *std::move(same);
  }
  const Naming naming = NamingOf(library);
  const Choice* stored = FindChoice(stored_, library);

  Resolution result = NamedByUser(library, naming, preference);
  if (!result.decided() && library.is_standalone()) result = FromPython(library, query);
  result.is_named = result.decided();
  if (!result.decided() && stored != nullptr) result = Earlier(*stored, preference);
  if (!result.decided() && query.search) {
    SearchHints hints = *query.search;
    hints.cmake_prefix_path = build_.Entry("CMAKE_PREFIX_PATH");
    result = Discover(library, PlacesToSearch(library, env_, hints), query.wanted);
  }

  result.naming = FingerprintOf(naming, preference.machine);
  const bool is_usable = result.install.found() && !result.has_problem();
  if (stored != nullptr && is_usable && IsChange(*stored, result)) {
    result.is_change = true;
    result.conflicts.push_back(ChangeFinding(*stored, result.install));
  }
  return result;
}

// The first level that names an install decides.
Resolution Resolver::NamedByUser(const Library& library, const Naming& naming,
                                 const Preference& preference) {
  Resolution result = Resolution::Undecided(library);
  for (const Level level : {Level::kSetting, Level::kCMake, Level::kEnvironment}) {
    Resolution of_level = Named(library, naming, level, preference);
    if (result.decided()) {
      NoteLowerLevel(of_level, naming, result);
    } else {
      result = std::move(of_level);
    }
  }
  return result;
}

// The install that the command's PyTorch loads, or else a wheel in the build environment.
Resolution Resolver::FromPython(const Library& library, const Query& query) const {
  if (query.torch != nullptr) {
    Resolution loaded = LoadedBy(*query.torch, library, query.wanted);
    if (loaded.decided()) return loaded;
  }
  return Discover(library, WheelsIn(library, build_sites_), query.wanted);
}

Resolution Resolver::ResolveToolkit(Query query, const ToolkitEvidence& evidence) {
  if (evidence.own.found()) return {.install = evidence.own};
  std::string major;
  if (query.torch != nullptr) major = std::string(MajorOf(query.torch->cuda_version));
  const HeadersUsed& headers = evidence.of_objects;
  if (!headers.version.empty()) {
    Install used = InstallAt(Toolkit(), headers.dir);
    used.SetOrigin(FromSearch("the toolkit that compiled the objects"));
    if (used.binaries.found() && used.version() == headers.version) return {.install = used};
    major = std::string(MajorOf(headers.version));
  }

  query.wanted.headers = true;
  if (!major.empty()) {
    Query of_major = query;
    of_major.wanted.preference.major = major;
    Resolution fitting = Resolve(Toolkit(), of_major);
    if (fitting.decided()) return fitting;
  }
  return Resolve(Toolkit(), query);
}

Resolution Resolver::ResolvePart(const Library& part, Resolution toolkit, const std::string& header,
                                 const Torch* torch) {
  // The runtime is kept beside the part, for the message if the part is missing.
  toolkit.toolkit = toolkit.install;
  const Install& runtime = toolkit.toolkit;
  if (&part == &Toolkit() && toolkit.decided()) return toolkit;
  if (&part == &RestOfToolkit()) {
    toolkit.install = ToolkitHeader(runtime, header);
  } else {
    toolkit.install = ToolkitPart(part, runtime, header);
  }
  const bool has_fitting_torch =
      torch != nullptr && MajorOf(torch->cuda_version) == MajorOf(runtime.version());
  if (!toolkit.install.found() && has_fitting_torch) {
    Install loaded = torch->InstallOf(part);
    if (loaded.found()) toolkit.install = std::move(loaded);
  }
  return toolkit;
}

Install Resolver::ToolkitOfShell() {
  const Resolution named = Resolve(Toolkit());
  const std::string nvcc = env_.FindProgram("nvcc");
  if (named.decided() || nvcc.empty()) return named.install;
  return InstallAt(Toolkit(), ToolkitRootOf(nvcc, env_));
}

std::vector<PassedOver> Resolver::NotSearchedFor(const Install& chosen,
                                                 const SearchHints& hints) const {
  const Library& library = *chosen.library;
  std::vector<PassedOver> others;
  Words seen = {chosen.place()};
  for (const Place& place : PlacesToSearch(library, env_, hints)) {
    const Install other = InstallAt(library, place.path);
    if (!other.found() || !AddOnce(seen, other.place())) continue;
    others.push_back({.what = TitleAndPlace(other),
                      .origin = place.origin,
                      .reason = "another install is named"});
  }
  return others;
}

Naming Resolver::NamingOf(const Library& library) const {
  Naming naming = {.cmake = NamedByCMake(library, build_.cache()),
                   .environment = NamedByEnvironment(library, env_)};
  const SettingValue& setting = settings_.Get(library.key);
  if (!setting.text.empty()) naming.setting = {{setting.origin, Part::kRoot, setting.text}};
  if (naming.empty()) return naming;

  naming.home = std::string(env_.Get("HOME"));
  naming.build_dir = build_.path;
  naming.nearby = {build_.Entry("CMAKE_HOME_DIRECTORY"), build_.path, Dirname(build_.path)};
  // A relative path has no one meaning under CMake, which runs commands in many directories, or in
  // a config file, which serves many builds.
  if (!build_.is_cmake && setting.origin.kind != Origin::Kind::kConfigFile) {
    naming.relative_to = build_.path;
  }
  return naming;
}

bool Resolver::MayKnow(const Library& library) const {
  return FindChoice(stored_, library) != nullptr || !build_sites_.empty() ||
         !NamingOf(library).empty();
}

Resolution Resolver::Named(const Library& library, const Naming& naming, Level level,
                           const Preference& preference) {
  const auto [at, is_new] =
      named_.try_emplace({&library, level, preference.machine, preference.cuda_major});
  if (is_new) {
    at->second = ResolveLevel(library, naming, level, {preference.machine, preference.cuda_major});
  }
  return at->second;
}

Resolution Resolver::Earlier(const Choice& choice, const Preference& preference) const {
  const Install& before = choice.resolution.install;
  const Library& library = *before.library;
  // Outside CMake a build is any directory that a compiler once ran in, so only real use counts.
  if (!build_.is_cmake && choice.use == Use::kUnused) return Resolution::Undecided(library);

  Resolution resolution = {.install = before};
  if (before.is_variant() || choice.fingerprint != before.Fingerprint()) {
    resolution = ResolveLevel(library, NamingOfInstall(before), Level::kEnvironment, preference);
    if (resolution.has_problem()) return Resolution::Undecided(library);
  }
  resolution.level = Level::kPrevious;
  // Once a repair has added an install to the build, any other copy is a conflict.
  resolution.is_named = choice.use == Use::kAddedByRepair;
  resolution.install.origin.is_earlier = true;
  resolution.install.binaries_origin.is_earlier = true;
  return resolution;
}

Finding Resolver::ChangeFinding(const Choice& choice, const Install& now) const {
  const Library& library = *now.library;
  const Install& before = choice.resolution.install;
  std::string fix = BuildSystem::Of(build_).HowToRebuildFromClean(build_);
  // Under conflict=error the command does not run, so it never replaces the stored choice.
  if (settings_.conflict == Settings::Conflict::kError) {
    const std::string forget = ShellJoin({"rm", JoinPath(state_.dir(), "choices")});
    fix = absl::StrCat(forget, ", then ", fix);
  }
  std::string before_line = absl::StrCat("before: ", Describe(before));
  const bool old_one_remains = InstallAt(library, before.place()).version() == before.version();
  if (old_one_remains) {
    absl::StrAppend(&fix, "; or keep the old one with ", library.key, "=",
                    ShellQuote(RootOf(before.place())));
  } else {
    absl::StrAppend(&before_line, ", which is gone");
  }
  return {
      .id = FindingId::kInstallChanged,
      .message = absl::StrCat("this directory was built with ", Title(library, before.version()),
                              ", and now gets ", Title(library, now.version())),
      .evidence = {before_line, absl::StrCat("now: ", Describe(now))},
      .fix = fix,
      .library = std::string(library.key),
      .warn_once_key = absl::StrCat(choice.changes, now.place())};
}

}  // namespace cushim
