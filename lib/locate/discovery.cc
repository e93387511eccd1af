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
#include "lib/os/elf.h"
#include "lib/os/files.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// Why `install` will not do; empty if it will.
std::string Objection(const Install& install, const Wanted& wanted) {
  const Preference& preference = wanted.preference;
  const Binaries& binaries = install.binaries;
  const std::string machine = preference.machine.empty() ? os::HostMachine() : preference.machine;
  if (!install.headers.missing.empty()) {
    return absl::StrCat("it is incomplete, without ", absl::StrJoin(install.headers.missing, ", "));
  }
  if (install.is_mixed()) return absl::StrCat("its library is version ", binaries.version);
  if (!binaries.RunsOn(machine)) {
    return absl::StrCat("it is built for ", binaries.machine, ", not ", machine);
  }
  if (binaries.cuda_major > 0 && preference.cuda_major > 0 &&
      binaries.cuda_major != preference.cuda_major) {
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

}  // namespace

std::vector<Place> WheelsIn(const Library& library, const Words& sites) {
  std::vector<Place> places;
  for (const std::string& site : sites) {
    for (const absl::string_view wheel : library.wheels) {
      places.push_back({JoinPath(site, wheel),
                        FromSearch(IsInBuildEnvironment(site) ? "a wheel in the build environment"
                                                              : "a Python wheel")});
    }
  }
  return places;
}

std::vector<Place> PlacesToSearch(const Library& library, const os::Environment& env,
                                  const SearchHints& hints) {
  std::vector<Place> places = hints.first;
  const auto add = [&](absl::string_view value, const Origin& origin, bool usual = false) {
    for (std::string& path : AbsolutePathsIn(value, env)) {
      places.push_back({std::move(path), origin, usual});
    }
  };
  if (library.kind == LibraryKind::kToolkit) {
    const std::string nvcc = env.FindProgram("nvcc");
    if (IsAbsolute(nvcc)) places.push_back({ToolkitRootOf(nvcc, env), FromSearch("nvcc on PATH")});
  }
  Append(places, WheelsIn(library, BuildSitePackages(env)));
  const std::vector<Place> wheels = WheelsIn(library, SitePackages(env));
  // What `run` found holds for a later shell too, in which another Python may be active.
  if (const std::string prefix = SuppliedPrefix(library.key, env); !prefix.empty()) {
    const std::string place = InstallAt(library, prefix).place();
    const auto wheel = absl::c_find_if(
        wheels, [&](const Place& p) { return IsWithin(place, os::RealPath(p.path)); });
    places.push_back(wheel != wheels.end()
                         ? *wheel
                         : Place{prefix, FromSearch("the search that `cushim run` made")});
  }
  Append(places, wheels);
  add(env.Get("CONDA_PREFIX"), FromVariable("CONDA_PREFIX"));
  if (hints.toolkit.found()) {
    const std::string root = RootOf(hints.toolkit.place());
    places.push_back({root, FromSearch("the CUDA toolkit"), true});
    if (const std::string above = AboveTargets(root); above != root) {
      places.push_back({above, FromSearch("the CUDA toolkit"), true});
    }
  } else {
    for (const Variable& root : VariablesOf(Toolkit()))
      add(env.Get(root.name), FromVariable(root.name), true);
  }
  add(hints.cmake_prefix_path, {Origin::Kind::kCMakeCache, "CMAKE_PREFIX_PATH"});
  add(env.Get("CMAKE_PREFIX_PATH"), FromVariable("CMAKE_PREFIX_PATH"));
  add(env.Get("LD_LIBRARY_PATH"), FromVariable("LD_LIBRARY_PATH"));
  for (const char* dir : {"/usr/local", "/usr", kDefaultToolkit, "/opt/cuda"}) {
    places.push_back({hints.sysroot + dir, FromSearch("a system directory"), true});
  }
  return places;
}

Words RootsInSight(const Library& library, Words named, const os::Environment& env,
                   const std::string& sysroot) {
  const Library& owner = library.owner();
  for (const NamedValue& variable : NamedByEnvironment(owner, env))
    Append(named, AbsolutePathsIn(variable.value, env));
  Words roots = named;
  // Versions are often unpacked side by side.
  const std::string any_version = absl::StrCat(owner.key, "*");
  for (const std::string& root : named) Append(roots, os::Glob(Dirname(root), any_version));
  for (const Place& place : PlacesToSearch(library, env, {.sysroot = sysroot}))
    roots.push_back(place.path);
  for (const char* parent : {"/usr/local", "/opt"})
    Append(roots, os::Glob(sysroot + parent, any_version));
  Append(roots, os::Glob(sysroot + "/opt", "nvidia/hpc_sdk/Linux_*/*/cuda/[0-9]*"));
  for (const std::string& conda : AbsolutePathsIn(env.Get("CONDA_PREFIX"), env)) {
    const bool is_base = Basename(Dirname(conda)) != "envs";
    Append(roots, os::Glob(is_base ? JoinPath(conda, "envs") : Dirname(conda), "*"));
  }
  return roots;
}

Resolution Discover(const Library& library, const std::vector<Place>& places,
                    const Wanted& wanted) {
  Resolution result = {.install = {.library = &library}};
  Words seen;
  for (const Place& place : places) {
    if (!os::Exists(place.path) || !AddOnce(seen, os::RealPath(place.path))) continue;
    Install install = InstallAt(library, place.path, wanted.preference);
    if (!install.found() ||
        !AddOnce(seen, absl::StrCat(install.headers.dir, "\n", install.binaries.file))) {
      continue;
    }
    install.origin = install.binaries_origin = place.origin;
    std::string objection = Objection(install, wanted);
    if (objection.empty() && !result.decided()) {
      result.level = Level::kDiscovery;
      result.found_where_builds_look = place.searched_by_builds;
      result.install = std::move(install);
      continue;
    }
    result.passed_over.push_back(
        {.what = TitleAndPlace(install),
         .origin = place.origin,
         .reason = objection.empty() ? absl::StrCat("searched after ", result.install.origin.Text())
                                     : objection,
         .place = install.place(),
         .version = install.version()});
  }
  return result;
}

}  // namespace cushim
