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
  return naming.empty() ? "" : absl::StrCat(naming.Fingerprint(), machine);
}

// libtorch bundles libraries without their headers, which must then come from elsewhere.
Resolution LoadedBy(const Torch& torch, const Library& library, const Wanted& wanted) {
  Install install = torch.InstallOf(library);
  if (!install.found() || (wanted.headers && !install.headers.found()))
    return {.install = {.library = &library}};
  return {.level = Level::kDiscovery, .install = std::move(install)};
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
  const Choice* stored = reuse_stored_ ? FindChoice(stored_, library) : nullptr;
  if (stored == nullptr || !stored->resolution.is_by_user() ||
      stored->resolution.install.is_variant() ||
      stored->resolution.naming != FingerprintOf(NamingOf(library), machine) ||
      stored->fingerprint != stored->resolution.install.Fingerprint()) {
    return std::nullopt;
  }
  Resolution same = stored->resolution;
  same.is_named = same.is_stored = true;
  return same;
}

Resolution Resolver::Resolve(const Library& library, const Query& query) {
  const Preference& preference = query.wanted.preference;
  if (std::optional<Resolution> same = StoredAnswer(library, preference.machine))
    return *std::move(same);
  const Naming naming = NamingOf(library);
  const Choice* stored = FindChoice(stored_, library);

  // The first level that names an install decides.
  Resolution result = {.install = {.library = &library}};
  for (const Level level : {Level::kSetting, Level::kCMake, Level::kEnvironment}) {
    if (result.decided()) {
      NoteLowerLevel(Named(library, naming, level, preference), naming, result);
    } else {
      result = Named(library, naming, level, preference);
    }
  }
  result.is_named = result.decided();
  if (!result.decided() && library.is_standalone()) {
    if (query.torch != nullptr) result = LoadedBy(*query.torch, library, query.wanted);
    if (!result.decided())
      result = Discover(library, WheelsIn(library, build_sites_), query.wanted);
    result.is_named = result.decided();
  }
  if (!result.decided() && stored != nullptr) result = Earlier(*stored, preference);
  if (!result.decided() && query.search) {
    SearchHints hints = *query.search;
    hints.cmake_prefix_path = build_.Entry("CMAKE_PREFIX_PATH");
    result = Discover(library, PlacesToSearch(library, env_, hints), query.wanted);
  }

  result.naming = FingerprintOf(naming, preference.machine);
  if (stored != nullptr && result.install.found() && !result.has_problem() &&
      IsChange(*stored, result)) {
    result.is_change = true;
    result.conflicts.push_back(ChangeFinding(*stored, result.install));
  }
  return result;
}

Resolution Resolver::ResolveToolkit(Query query, const ToolkitEvidence& evidence) {
  if (evidence.own.found()) return {.install = evidence.own};
  std::string major(query.torch != nullptr ? MajorOf(query.torch->cuda_version) : "");
  if (const HeadersUsed& headers = evidence.of_objects; !headers.version.empty()) {
    Install used = InstallAt(Toolkit(), headers.dir);
    used.origin = used.binaries_origin = FromSearch("the toolkit that compiled the objects");
    if (used.binaries.found() && used.version() == headers.version) return {.install = used};
    major = std::string(MajorOf(headers.version));
  }

  query.wanted.headers = true;
  if (!major.empty()) {
    Query of_major = query;
    of_major.wanted.preference.major = major;
    if (Resolution fitting = Resolve(Toolkit(), of_major); fitting.decided()) return fitting;
  }
  return Resolve(Toolkit(), query);
}

Resolution Resolver::ResolvePart(const Library& part, Resolution toolkit, const std::string& header,
                                 const Torch* torch) {
  const Install& runtime = toolkit.toolkit = toolkit.install;
  if (&part == &Toolkit() && toolkit.decided()) return toolkit;
  toolkit.install = &part == &RestOfToolkit() ? ToolkitHeader(runtime, header)
                                              : ToolkitPart(part, runtime, header);
  const bool has_fitting_torch =
      torch != nullptr && MajorOf(torch->cuda_version) == MajorOf(runtime.version());
  if (!toolkit.install.found() && has_fitting_torch) {
    if (Install loaded = torch->InstallOf(part); loaded.found())
      toolkit.install = std::move(loaded);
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
  // CMake runs commands in directories that the user never stood in, and a config file serves all.
  if (!build_.is_cmake && setting.origin.kind != Origin::Kind::kConfigFile)
    naming.relative_to = build_.path;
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
  if (is_new)
    at->second = ResolveLevel(library, naming, level, {preference.machine, preference.cuda_major});
  return at->second;
}

Resolution Resolver::Earlier(const Choice& choice, const Preference& preference) const {
  const Install& before = choice.resolution.install;
  Resolution none = {.install = {.library = before.library}};
  // Outside CMake this is any directory that a compiler once ran in, so only real use counts.
  if (!build_.is_cmake && choice.use == Use::kUnused) return none;

  Resolution resolution = {.install = before};
  if (before.is_variant() || choice.fingerprint != before.Fingerprint()) {
    const auto place = [&](const std::string& dir) {
      return before.is_variant() ? RootOf(dir) : dir;
    };
    Naming naming;
    if (before.headers.found())
      naming.environment.push_back({before.origin, Part::kHeaders, place(before.headers.dir)});
    if (before.binaries.found())
      naming.environment.push_back(
          {before.binaries_origin, Part::kBinaries, place(before.binaries.dir())});
    resolution = ResolveLevel(*before.library, naming, Level::kEnvironment, preference);
    if (resolution.has_problem()) return none;
  }
  resolution.level = Level::kPrevious;
  resolution.is_named = choice.use == Use::kAddedByRepair;
  resolution.install.origin.is_earlier = resolution.install.binaries_origin.is_earlier = true;
  return resolution;
}

Finding Resolver::ChangeFinding(const Choice& choice, const Install& now) const {
  const Library& library = *now.library;
  const Install& before = choice.resolution.install;
  const std::string rebuild = BuildSystem::Of(build_).HowToRebuildFromClean(build_);
  const std::string forget = ShellJoin({"rm", JoinPath(state_.dir(), "choices")}) + ", then ";
  const bool old_one_remains = InstallAt(library, before.place()).version() == before.version();
  const std::string keep = absl::StrCat("; or keep the old one with ", library.key, "=",
                                        ShellQuote(RootOf(before.place())));
  return {
      .id = FindingId::kInstallChanged,
      .message = absl::StrCat("this directory was built with ", Title(library, before.version()),
                              ", and now gets ", Title(library, now.version())),
      .evidence = {absl::StrCat("before: ", Describe(before),
                                old_one_remains ? "" : ", which is gone"),
                   absl::StrCat("now: ", Describe(now))},
      .fix = absl::StrCat(settings_.conflict == Settings::Conflict::kError ? forget : "", rebuild,
                          old_one_remains ? keep : ""),
      .library = std::string(library.key),
      .warn_once_key = absl::StrCat(choice.changes, now.place())};
}

}  // namespace cushim
