#include "lib/build/wheel_paths.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/locate/python.h"
#include "lib/locate/wheel_use.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// Whether the output is sure to be installed below site-packages. An extension that is built in
// place is not.
bool EndsUpInSitePackages(const Invocation& invocation) {
  const bool is_staged = absl::StrContains(OutputFor(invocation, ""), "/lib.linux-");
  const WheelUse use = WheelUseOfThisProcess();
  return use == WheelUse::kShipped || (use == WheelUse::kInstalled && is_staged);
}

// How many directories below site-packages the output may end up; none if it is no extension.
std::vector<int> Depths(const Invocation& invocation) {
  // setuptools lays the package out as it will be installed, as in build/lib.linux-x86_64/pkg/a.so.
  static const re2::LazyRE2 kStaged = {R"((?:/lib\.linux-[^/]*|\.build-lib)/(.*))", RE2::Latin1};
  if (!invocation.is_shared) return {};
  const std::string output = Tidy(JoinPath(invocation.directory, invocation.output));
  std::string below;
  if (RE2::PartialMatch(output, *kStaged, &below))
    return {static_cast<int>(absl::c_count(below, '/'))};
  const absl::string_view name = Basename(invocation.output);
  const bool has_python_tag =
      absl::StrContains(name, ".cpython-") || absl::StrContains(name, ".abi3.");
  // CMake and Meson do not say where they will install an extension, so each usual depth counts.
  if (has_python_tag || WheelUseOfThisProcess() != WheelUse::kNone) return {0, 1, 2, 3};
  return {};
}

// The path `below_site` in the environment that outlasts the build; empty if there is none. A
// directory that has the path already is best. Next is a real site-packages, as opposed to an entry
// of PYTHONPATH, since pip will install the package's dependencies there.
std::string InLastingEnvironment(const std::string& below_site, const os::Environment& env) {
  Words sites = SitePackages(env);
  absl::c_stable_partition(
      sites, [](const std::string& site) { return absl::EndsWith(site, "-packages"); });
  absl::c_stable_partition(
      sites, [&](const std::string& site) { return os::Exists(JoinPath(site, below_site)); });
  if (sites.empty()) return "";
  return JoinPath(sites[0], below_site);
}

}  // namespace

bool IsPythonExtension(const Invocation& invocation) { return !Depths(invocation).empty(); }

// A `dir` in a wheel gets a path from $ORIGIN for each depth at which the output may be installed.
// It also gets an absolute path, unless the output is sure to end up in site-packages.
Words RunPathsTo(const std::string& dir, const Invocation& invocation, const os::Environment& env) {
  const std::string site = SiteOf(dir);
  const bool is_in_wheel = !site.empty() && site != dir;
  if (!is_in_wheel) {
    if (IsInBuildEnvironment(dir)) return {};
    return {dir};
  }
  const std::string below = dir.substr(site.size() + 1);
  Words paths;
  for (const int depth : Depths(invocation)) {
    paths.push_back(absl::StrCat("$ORIGIN/", absl::StrJoin(Words(depth, "../"), ""), below));
  }
  const bool needs_absolute_path = paths.empty() || !EndsUpInSitePackages(invocation);
  if (!needs_absolute_path) return paths;
  std::string lasting = dir;
  if (IsInBuildEnvironment(dir)) lasting = InLastingEnvironment(below, env);
  if (!lasting.empty()) paths.push_back(lasting);
  return paths;
}

}  // namespace cushim
