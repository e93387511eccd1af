#include "lib/locate/python.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "lib/locate/naming.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

Words SitesOf(const Words& prefixes) {
  Words sites;
  for (const std::string& prefix : prefixes) {
    for (const char* pattern : {"lib/python*/*-packages", "lib64/python*/site-packages"})
      Append(sites, os::Glob(prefix, pattern));
  }
  return sites;
}

}  // namespace

bool IsInBuildEnvironment(const std::string& path) {
  static const re2::LazyRE2 kTemporary = {R"(/(?:pip-)?build-env-[\w-]{8}/|/builds-v\d+/\.tmp)",
                                          RE2::Latin1};
  return absl::StrContains(path, "build") && RE2::PartialMatch(path + "/", *kTemporary);
}

Words BuildSitePackages(const os::Environment& env) {
  Words prefixes;
  for (const std::string& dir : env.PathDirectories()) {
    if (IsInBuildEnvironment(dir)) prefixes.push_back(Dirname(dir));
  }
  return SitesOf(prefixes);
}

Words SitePackages(const os::Environment& env) {
  Words prefixes = AbsolutePathsIn(env.Get(kPythonPrefixVariable), env);
  if (prefixes.empty()) prefixes = AbsolutePathsIn(env.Get("VIRTUAL_ENV"), env);
  std::erase_if(prefixes, IsInBuildEnvironment);
  if (prefixes.empty()) {
    prefixes = AbsolutePathsIn(env.Get("CONDA_PREFIX"), env);
    for (const std::string& dir : env.PathDirectories()) {
      const bool has_python =
          os::IsExecutable(JoinPath(dir, "python3")) || os::IsExecutable(JoinPath(dir, "python"));
      if (!has_python || !IsAbsolute(dir) || IsInBuildEnvironment(dir)) continue;
      AddOnce(prefixes, Dirname(Tidy(dir)));
      break;
    }
    Append(prefixes, AbsolutePathsIn("~/.local", env));
    if (absl::c_linear_search(prefixes, "/usr")) prefixes.emplace_back("/usr/local");
  }
  Words sites = AbsolutePathsIn(env.Get("PYTHONPATH"), env);
  std::erase_if(sites, IsInBuildEnvironment);
  Append(sites, SitesOf(prefixes));
  return sites;
}

std::string SiteOf(const std::string& path) {
  for (std::string dir = path; dir != Dirname(dir); dir = Dirname(dir)) {
    if (IsOneOf(Basename(dir), {"site-packages", "dist-packages"})) return dir;
  }
  // `pip install --target` gives it any name.
  const size_t nvidia = path.rfind("/nvidia/");
  const std::string above = path.substr(0, nvidia);
  return nvidia != std::string::npos && !os::Glob(above, "nvidia_*.dist-info").empty() ? above : "";
}

}  // namespace cushim
