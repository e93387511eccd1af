#include "lib/locate/discovery.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/command/toolkit.h"
#include "lib/locate/naming.h"
#include "lib/locate/python.h"
#include "lib/locate/run_variables.h"
#include "lib/locate/version.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Why `install` will not do; empty if it will.
std::string Objection(const Install& install, const Wanted& wanted) {
  const Preference& preference = wanted.preference;
  const Binaries& binaries = install.binaries;
  const std::string machine = preference.MachineOrHost();
  if (!install.headers.missing.empty()) {
    return absl::StrCat("it is incomplete, without ", absl::StrJoin(install.headers.missing, ", "));
  }
  if (install.is_mixed()) return absl::StrCat("its library is version ", binaries.version);
  if (!binaries.RunsOn(machine)) {
    return absl::StrCat("it is built for ", binaries.machine, ", not ", machine);
  }
  const bool knows_both_cudas = binaries.cuda_major > 0 && preference.cuda_major > 0;
  if (knows_both_cudas && binaries.cuda_major != preference.cuda_major) {
    return absl::StrCat("it is built for CUDA ", binaries.cuda_major, ", not ",
                        preference.cuda_major);
  }
  if (!VersionsAgree(install.version(), preference.major)) {
    return absl::StrCat("version ", preference.major, " is needed");
  }
  if (wanted.headers && !install.headers.found()) return "it has no headers";
  if (wanted.binaries && !binaries.found()) return "it has no library";
  return "";
}

// The place to search for the install that `run` supplied at `prefix`. If that install is in one of
// `wheels`, the wheel's place is used, so that messages still name the wheel as its origin.
Place SuppliedPlace(const Library& library, const std::string& prefix,
                    const std::vector<Place>& wheels) {
  const std::string dir = InstallAt(library, prefix).place();
  for (const Place& wheel : wheels) {
    if (IsWithin(dir, os::RealPath(wheel.path))) return wheel;
  }
  return {prefix, FromSearch("the search that `cushim run` made")};
}

std::vector<Place> PlacesIn(absl::string_view value, const Origin& origin,
                            const os::Environment& env) {
  std::vector<Place> places;
  for (std::string& path : AbsolutePathsIn(value, env)) places.push_back({std::move(path), origin});
  return places;
}

std::vector<Place> PlacesInVariable(absl::string_view name, const os::Environment& env) {
  return PlacesIn(env.Get(name), FromVariable(name), env);
}

// The roots of the build's `toolkit`, or of those that variables name if the build has none.
std::vector<Place> ToolkitPlaces(const Install& toolkit, const os::Environment& env) {
  std::vector<Place> places;
  if (toolkit.found()) {
    const Origin origin = FromSearch("the CUDA toolkit");
    const std::string root = RootOf(toolkit.place());
    const std::string above = AboveTargets(root);
    places.push_back({root, origin});
    if (above != root) places.push_back({above, origin});
  } else {
    for (const Variable& variable : VariablesOf(Toolkit())) {
      Append(places, PlacesInVariable(variable.name, env));
    }
  }
  for (Place& place : places) place.searched_by_builds = true;
  return places;
}

}  // namespace

std::vector<Place> WheelsIn(const Library& library, const Words& sites) {
  std::vector<Place> places;
  for (const std::string& site : sites) {
    for (const absl::string_view wheel : library.wheels) {
      Origin origin = FromSearch("a Python wheel");
      if (IsInBuildEnvironment(site)) origin = FromSearch("a wheel in the build environment");
      places.push_back({JoinPath(site, wheel), std::move(origin)});
    }
  }
  return places;
}

std::vector<Place> PlacesToSearch(const Library& library, const os::Environment& env,
                                  const SearchHints& hints) {
  std::vector<Place> places = hints.first;
  if (library.kind == LibraryKind::kToolkit) {
    const std::string nvcc = env.FindProgram("nvcc");
    if (IsAbsolute(nvcc)) places.push_back({ToolkitRootOf(nvcc, env), FromSearch("nvcc on PATH")});
  }
  Append(places, WheelsIn(library, BuildSitePackages(env)));
  const std::vector<Place> wheels = WheelsIn(library, SitePackages(env));
  // The install that `run` found also holds for a later shell, where another Python may be active.
  const std::string supplied = SuppliedPrefix(library.key, env);
  if (!supplied.empty()) places.push_back(SuppliedPlace(library, supplied, wheels));
  Append(places, wheels);
  Append(places, PlacesInVariable("CONDA_PREFIX", env));
  Append(places, ToolkitPlaces(hints.toolkit, env));
  const Origin in_cache = {Origin::Kind::kCMakeCache, "CMAKE_PREFIX_PATH"};
  Append(places, PlacesIn(hints.cmake_prefix_path, in_cache, env));
  Append(places, PlacesInVariable("CMAKE_PREFIX_PATH", env));
  Append(places, PlacesInVariable("LD_LIBRARY_PATH", env));
  for (const char* dir : {"/usr/local", "/usr", kDefaultToolkit, "/opt/cuda"}) {
    places.push_back({.path = hints.sysroot + dir,
                      .origin = FromSearch("a system directory"),
                      .searched_by_builds = true});
  }
  return places;
}

Words RootsInSight(const Library& library, Words named, const os::Environment& env,
                   const std::string& sysroot) {
  const Library& owner = library.owner();
  for (const NamedValue& variable : NamedByEnvironment(owner, env)) {
    Append(named, AbsolutePathsIn(variable.value, env));
  }
  Words roots = named;
  // Versions are often unpacked side by side.
  const std::string any_version = absl::StrCat(owner.key, "*");
  for (const std::string& root : named) Append(roots, os::Glob(Dirname(root), any_version));
  for (const Place& place : PlacesToSearch(library, env, {.sysroot = sysroot})) {
    roots.push_back(place.path);
  }
  for (const char* parent : {"/usr/local", "/opt"}) {
    Append(roots, os::Glob(sysroot + parent, any_version));
  }
  Append(roots, os::Glob(sysroot + "/opt", "nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]*"));
  for (const std::string& conda : AbsolutePathsIn(env.Get("CONDA_PREFIX"), env)) {
    // The base environment holds the others in envs/.
    std::string environments = Dirname(conda);
    if (Basename(environments) != "envs") environments = JoinPath(conda, "envs");
    Append(roots, os::Glob(environments, "*"));
  }
  return roots;
}

Resolution Discover(const Library& library, const std::vector<Place>& places,
                    const Wanted& wanted) {
  Resolution result = Resolution::Undecided(library);
  Words seen;
  for (const Place& place : places) {
    if (!os::Exists(place.path) || !AddOnce(seen, os::RealPath(place.path))) continue;
    Install install = InstallAt(library, place.path, wanted.preference);
    if (!install.found()) continue;
    // Several places may lead to one install, which is listed only once.
    const bool is_new =
        AddOnce(seen, absl::StrCat(install.headers.dir, "\n", install.binaries.file));
    if (!is_new) continue;
    install.SetOrigin(place.origin);
    std::string objection = Objection(install, wanted);
    if (objection.empty() && !result.decided()) {
      result.level = Level::kDiscovery;
      result.found_where_builds_look = place.searched_by_builds;
      result.install = std::move(install);
      continue;
    }
    if (objection.empty()) {
      objection = absl::StrCat("searched after ", result.install.origin.Text());
    }
    result.passed_over.push_back({.what = TitleAndPlace(install),
                                  .origin = place.origin,
                                  .reason = objection,
                                  .place = install.place(),
                                  .version = install.version()});
  }
  return result;
}

}  // namespace cushim
