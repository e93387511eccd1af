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
    for (const char* pattern : {"lib/python*/*-packages", "lib64/python*/site-packages"})
      Append(sites, os::Glob(prefix, pattern));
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

// The prefix of the Python that a venv was made from, if it sees that one's packages.
std::string BasePrefix(const std::string& venv) {
  static const re2::LazyRE2 kShares = {R"((?mi)^include-system-site-packages *= *true)",
                                       RE2::Latin1};
  static const re2::LazyRE2 kHome = {R"((?m)^home *= *(/[^\r\n]*))", RE2::Latin1};
  const std::string config = os::ReadFile(JoinPath(venv, "pyvenv.cfg")).value_or("");
  std::string home;
  return RE2::PartialMatch(config, *kShares) && RE2::PartialMatch(config, *kHome, &home)
             ? Dirname(Tidy(home))
             : "";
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
  }
  for (const std::string& prefix : Words(prefixes)) {
    if (const std::string base = BasePrefix(prefix); !base.empty()) AddOnce(prefixes, base);
  }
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
  // `pip install --target` gives it any name.
  const size_t nvidia = path.rfind("/nvidia/");
  const std::string above = path.substr(0, nvidia);
  return nvidia != std::string::npos && !os::Glob(above, "nvidia_*.dist-info").empty() ? above : "";
}

}  // namespace cushim
