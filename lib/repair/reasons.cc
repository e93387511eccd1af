#include "lib/repair/reasons.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/string_view.h"
#include "lib/build/cmake/portable_path.h"
#include "lib/build/wheel_paths.h"
#include "lib/finding/id.h"
#include "lib/locate/contents.h"
#include "lib/locate/library.h"
#include "lib/locate/origin.h"
#include "lib/locate/toolkit_files.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

using NeedKind = Need::Kind;

std::string QuotedList(const Words& words) {
  Words quoted;
  for (const std::string& word : words) quoted.push_back(QuoteInPython(word));
  return absl::StrCat("[", absl::StrJoin(quoted, ", "), "]");
}

Fix InCMake(CMakeFix cmake, const FixSite& site) {
  Words lines = cmake.finds;
  if (!cmake.include_dir.empty()) {
    lines.push_back(absl::StrCat("target_include_directories(", site.target, " SYSTEM PRIVATE ",
                                 cmake.include_dir, ")"));
  } else {
    lines.push_back(absl::StrCat("target_link_libraries(", site.target, " PRIVATE ",
                                 absl::StrJoin(cmake.libraries, " "), ")"));
  }
  const Words& names = cmake.replaces;
  const std::string replace = names.empty()
                                  ? ""
                                  : absl::StrCat("replace ", absl::StrJoin(names, " "),
                                                 " with the file", names.size() > 1 ? "s: " : ": ");
  if (!cmake.setting.empty())
    lines.push_back(absl::StrCat("# with ", cmake.setting, " in the environment"));
  return {absl::StrCat(replace, absl::StrJoin(lines, "\n")), std::move(cmake)};
}

// No quoting gets these characters through, so a fix that held one would fail.
std::string PathObstacle(const std::string& dir, bool is_link, const FixSite& site) {
  const auto advice = [&](absl::string_view tool, size_t at) {
    return absl::StrCat(tool, " cannot carry the \"", dir.substr(at, 1), "\" in ", dir,
                        "; move the install to a path without it, and give the target that");
  };
  if (const size_t at = dir.find_first_of(";\"\\|");
      site.system == BuildSystem::kCMake && at != std::string::npos)
    return advice("CMake", at);
  if (const size_t at = dir.find_first_of(",\"'`$"); site.is_nvcc && at != std::string::npos)
    return advice("nvcc", at);
  // CMake hands a run path to the linker with -Wl, which splits it at commas.
  if (const size_t at = dir.find(',');
      site.system == BuildSystem::kCMake && is_link && at != std::string::npos)
    return advice("CMake's run path", at);
  return "";
}

Fix HeaderFix(const Install& install, const FixSite& site) {
  const std::string& dir = install.headers.dir;
  if (!install.headers.suffix.empty())
    return {
        absl::StrCat("give the headers in ", dir, " their plain names (update-alternatives does)")};
  if (site.system == BuildSystem::kMeson)
    return {absl::StrCat("in the target's dependencies: declare_dependency(compile_args: ",
                         QuotedList({"-isystem", dir}), ")")};
  if (site.system == BuildSystem::kSetuptools)
    return {absl::StrCat("in the extension in setup.py: include_dirs=[",
                         PathInPython(dir, *install.library, site.env), "]")};
  if (site.system != BuildSystem::kCMake)
    return {absl::StrCat("add -isystem ", ShellQuote(dir), " to the compile flags")};
  CMakeFix cmake;
  cmake.include_dir = IncludeDirInCMake(install, site.build, site.env, cmake);
  return InCMake(std::move(cmake), site);
}

// `words` with the files of a wheel found by import, and with run paths that lead there from the
// installed extension.
std::string LinkArgumentsInPython(Words words, Words run_paths, const Library& library,
                                  const FixSite& site) {
  const auto is_relative = [](const std::string& path) { return !IsAbsolute(path); };
  if (absl::c_any_of(run_paths, is_relative)) std::erase_if(run_paths, IsAbsolute);
  for (const std::string& path : run_paths) Append(words, {"-Xlinker", "-rpath", "-Xlinker", path});
  for (std::string& word : words) word = PathInPython(word, library, site.env);
  return absl::StrCat("[", absl::StrJoin(words, ", "), "]");
}

// The words that link these files. nvcc refuses -Wl, and a file whose name ends in a version. It
// groups archives itself, and puts what it passes to the linker ahead of the objects.
Words LinkWords(const Need& need, Words shared, Words archives, bool for_nvcc) {
  const auto surround = [](const char* before, Words& words, const char* after) {
    words.insert(words.begin(), before);
    words.emplace_back(after);
  };
  if (for_nvcc && !shared.empty()) {
    shared = {"-Xlinker", absl::StrCat("--push-state,--no-as-needed,", absl::StrJoin(shared, ","),
                                       ",--pop-state")};
  }
  if (!for_nvcc && archives.size() > 1) surround("-Wl,--start-group", archives, "-Wl,--end-group");
  Append(archives, shared);
  if (!for_nvcc && need.kind == NeedKind::kSoname)
    surround("-Wl,--push-state,--no-as-needed", archives, "-Wl,--pop-state");
  return archives;
}

Fix LinkFix(const Addition& addition, const FixSite& site) {
  const Need& need = addition.need;
  const Binaries& binaries = addition.install.binaries;
  auto [names, files] = addition.replacement;
  if (names.empty() && (need.kind == NeedKind::kLinkName || need.kind == NeedKind::kLinkAlways))
    names = {need.name};
  if (binaries.is_archive()) files = LibraryFiles(addition.install, true);
  if (files.empty()) files = {binaries.file};
  Words shared;
  Words archives;
  for (const std::string& file : files)
    (absl::EndsWith(file, ".a") ? archives : shared).push_back(file);
  const bool for_nvcc = site.is_nvcc && site.system != BuildSystem::kCMake;
  Words words = LinkWords(need, shared, archives, for_nvcc);
  if (site.system == BuildSystem::kCMake) {
    const auto is_there = [&](const std::string& name) {
      return os::IsFile(JoinPath(binaries.dir(), absl::StrCat("lib", name, ".so")));
    };
    CMakeFix cmake = {
        .replaces = names,
        .is_found_by_name = !names.empty() && words == shared && absl::c_all_of(names, is_there)};
    for (const std::string& word : words) {
      cmake.libraries.push_back(
          absl::StartsWith(word, "-")
              ? word
              : LibraryInCMake(word, addition.install, site.build, site.env, cmake));
    }
    return InCMake(std::move(cmake), site);
  }

  const bool has_own_directory = LibraryContents(addition.install).real_dir_will_do;
  if (site.system <= BuildSystem::kMake && need.kind == NeedKind::kLinkName && has_own_directory) {
    words = {"-L" + binaries.dir()};
    names.clear();
  }
  const std::string drop =
      names.empty() ? "" : absl::StrCat("drop -l", absl::StrJoin(names, " -l"), " and ");
  const bool needs_run_path = !shared.empty() && !IsStub(binaries.file);
  if (site.system == BuildSystem::kSetuptools) {
    Words run_paths = site.invocation != nullptr
                          ? RunPathsTo(binaries.dir(), *site.invocation, site.env)
                          : Words{binaries.dir()};
    if (!needs_run_path) run_paths.clear();
    return {absl::StrCat(drop, "add to the extension in setup.py: extra_link_args=",
                         LinkArgumentsInPython(words, run_paths, *need.library, site))};
  }
  // Meson knows a run path only in this form, and keeps it when it installs.
  const bool is_mesons_form =
      site.system == BuildSystem::kMeson && !for_nvcc && !absl::StrContains(binaries.dir(), ",");
  if (needs_run_path) {
    Append(words, is_mesons_form ? Words{absl::StrCat("-Wl,-rpath,", binaries.dir())}
                                 : Words{"-Xlinker", "-rpath", "-Xlinker", binaries.dir()});
  }
  if (site.system == BuildSystem::kMeson)
    return {absl::StrCat(drop, "add to the target's dependencies: declare_dependency(link_args: ",
                         QuotedList(words), ")")};
  return {absl::StrCat(drop, "end the link with ", ShellJoin(words))};
}

}  // namespace

std::string Reason(const Need& need) {
  switch (need.kind) {
    case NeedKind::kHeader:
      return absl::StrCat(need.name, " cannot be found");
    case NeedKind::kUndeclared:
      return absl::StrCat(need.name, " is undeclared and ", need.library->main_header(),
                          " cannot be found");
    case NeedKind::kLinkName:
      return absl::StrCat("-l", need.name, " cannot be found");
    case NeedKind::kSoname:
      return absl::StrCat("a library on the link needs ", need.name);
    case NeedKind::kSymbol:
      return absl::StrCat(need.name, " is undefined");
    case NeedKind::kHeaderAlways:
      return absl::StrCat("inject=always and ", need.name, " is out of reach");
    case NeedKind::kLinkAlways:
      return absl::StrCat("inject=always and the link names ", need.name);
    case NeedKind::kHeaderOverride:
    case NeedKind::kLibraryOverride:
      return absl::StrCat("another copy, ", need.name, ", came first");
    case NeedKind::kRunPath:
      return absl::StrCat("the loader would not find ", need.name);
  }
  return "";
}

Fix PermanentFix(const Addition& addition, const FixSite& site) {
  const Need& need = addition.need;
  const Install& install = addition.install;
  if (need.is_override()) {
    return {absl::StrCat("remove the copy at ", need.name, ", or take it off the search path")};
  }
  if (need.kind == NeedKind::kRunPath) {
    return {absl::StrCat("end the link with -Xlinker -rpath -Xlinker ",
                         ShellQuote(install.binaries.dir()))};
  }
  const std::string dir = need.is_for_headers() ? install.headers.dir : install.binaries.dir();
  if (std::string obstacle = PathObstacle(dir, !need.is_for_headers(), site); !obstacle.empty())
    return {obstacle};
  FixSite known = site;
  if (site.system == BuildSystem::kCMake && site.target.empty()) known.system = BuildSystem::kNone;
  return need.is_for_headers() ? HeaderFix(install, known) : LinkFix(addition, known);
}

std::string DescribeAddition(const Addition& addition) {
  const Install& install = addition.install;
  const bool headers = addition.need.is_for_headers();
  Origin origin = headers ? install.origin : install.binaries_origin;
  origin.is_earlier = false;  // A repair reads the same for the build's first file as for the rest.
  std::string text =
      absl::StrCat("added ", ShellJoin(addition.words()), " (",
                   Title(*install.library, headers ? install.version() : install.binaries.version),
                   ", from ", origin.Text(), ") because ", Reason(addition.need));
  for (const std::string& caveat : addition.caveats) absl::StrAppend(&text, "; ", caveat);
  return text;
}

FixSite FixSiteOf(const Build& build, const os::Environment& env, const std::string& target,
                  const Invocation* invocation) {
  return {build,
          env,
          target,
          BuildSystemOf(build, invocation),
          invocation != nullptr && invocation->is_nvcc(),
          invocation};
}

std::string SummarizeAddition(const Addition& addition) {
  const Install& install = addition.install;
  const bool headers = addition.need.is_for_headers();
  return absl::StrCat(
      headers ? "added the include path of "
              : (addition.need.kind == NeedKind::kRunPath ? "added a run path to " : "linked "),
      Title(*install.library, headers ? install.version() : install.binaries.version), " (",
      headers ? install.headers.dir : install.binaries.dir(), ", from ",
      (headers ? install.origin : install.binaries_origin).Text(), ")");
}

Finding FindingOf(const Need& need, const std::string& target) {
  const std::string who = target.empty() ? "the build" : absl::StrCat("target ", target);
  Finding finding = {
      .id = need.is_for_headers() ? FindingId::kMissingHeader : FindingId::kMissingLibrary,
      .severity = need.came_from_failure() ? Severity::kError : Severity::kWarning,
      .message = target.empty() ? Reason(need) : absl::StrCat(who, ": ", Reason(need)),
      .library = std::string(need.library->key),
      .target = target,
      .stage = need.is_for_headers() ? Stage::kCompile : Stage::kLink};
  if (need.kind == NeedKind::kHeaderOverride) finding.id = FindingId::kShadowedHeader;
  if (need.kind == NeedKind::kLibraryOverride) finding.id = FindingId::kShadowedLibrary;
  if (need.kind == NeedKind::kHeader) {
    finding.message = absl::StrCat(who, " cannot find ", need.name);
    finding.header = need.name;
  }
  return finding;
}

}  // namespace cushim
