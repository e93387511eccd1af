#include "lib/locate/python.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/locate/naming.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "re2/re2.h"

namespace cushim {
namespace {

Words SitesOf(const Words& prefixes) {
  Words sites;
  for (const std::string& prefix : prefixes) {
    for (const char* pattern : {"lib/python*/*-packages", "lib64/python*/site-packages"}) {
      Append(sites, os::Glob(prefix, pattern));
    }
  }
  return sites;
}

// The directories that the .pth files of these sites add to Python's path.
Words AddedByPthFiles(const Words& sites) {
  Words dirs;
  for (const std::string& site : sites) {
    for (const std::string& file : os::Glob(site, "*.pth")) {
      const std::string text = os::ReadFile(file).value_or("");
      for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace())) {
        const std::string dir = Tidy(JoinPath(site, absl::StripTrailingAsciiWhitespace(line)));
        if (os::IsDirectory(dir)) dirs.push_back(dir);
      }
    }
  }
  return dirs;
}

// The prefix of the Python that `venv` was made from. Empty unless the venv also imports that
// Python's packages.
std::string BasePrefix(const std::string& venv) {
  static const re2::LazyRE2 kShares = {R"((?mi)^include-system-site-packages *= *true)",
                                       RE2::Latin1};
  static const re2::LazyRE2 kHome = {R"((?m)^home *= *(/[^\r\n]*))", RE2::Latin1};
  const std::string config = os::ReadFile(JoinPath(venv, "pyvenv.cfg")).value_or("");
  if (!RE2::PartialMatch(config, *kShares)) return "";
  std::string home;
  if (!RE2::PartialMatch(config, *kHome, &home)) return "";
  return Dirname(Tidy(home));
}

// The prefix of the first Python on PATH that outlasts the build; empty if there is none.
std::string PrefixOfPythonOnPath(const os::Environment& env) {
  for (const std::string& dir : env.PathDirectories()) {
    const bool has_python =
        os::IsExecutable(JoinPath(dir, "python3")) || os::IsExecutable(JoinPath(dir, "python"));
    if (has_python && IsAbsolute(dir) && !IsInBuildEnvironment(dir)) return Dirname(Tidy(dir));
  }
  return "";
}

// The environment that `run` or VIRTUAL_ENV names; or else conda's, the Python on PATH and
// ~/.local.
Words ActivePrefixes(const os::Environment& env) {
  Words prefixes = AbsolutePathsIn(env.Get(kPythonPrefixVariable), env);
  if (prefixes.empty()) prefixes = AbsolutePathsIn(env.Get("VIRTUAL_ENV"), env);
  std::erase_if(prefixes, IsInBuildEnvironment);
  if (!prefixes.empty()) return prefixes;

  prefixes = AbsolutePathsIn(env.Get("CONDA_PREFIX"), env);
  const std::string on_path = PrefixOfPythonOnPath(env);
  if (!on_path.empty()) AddOnce(prefixes, on_path);
  Append(prefixes, AbsolutePathsIn("~/.local", env));
  return prefixes;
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
  const Words active = ActivePrefixes(env);
  Words prefixes = active;
  for (const std::string& prefix : active) {
    const std::string base = BasePrefix(prefix);
    if (!base.empty()) AddOnce(prefixes, base);
  }
  // For the system's Python, pip installs below /usr/local.
  if (absl::c_linear_search(prefixes, "/usr")) prefixes.emplace_back("/usr/local");
  Words sites = AbsolutePathsIn(env.Get("PYTHONPATH"), env);
  std::erase_if(sites, IsInBuildEnvironment);
  for (const std::string& prefix : prefixes) {
    const Words own = SitesOf({prefix});
    Append(sites, own);
    Append(sites, AddedByPthFiles(own));
  }
  return sites;
}

std::string SiteOf(const std::string& path) {
  for (std::string dir = path; dir != Dirname(dir); dir = Dirname(dir)) {
    if (IsOneOf(Basename(dir), {"site-packages", "dist-packages"})) return dir;
  }
  // `pip install --target DIR` makes a site of any name, which pip's records give away.
  const size_t nvidia = path.rfind("/nvidia/");
  if (nvidia == std::string::npos) return "";
  std::string above = path.substr(0, nvidia);
  if (os::Glob(above, "nvidia_*.dist-info").empty()) return "";
  return above;
}

}  // namespace cushim
