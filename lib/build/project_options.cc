#include "lib/build/project_options.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "lib/build/build_system.h"
#include "lib/locate/layout.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

using PathKind = PathOption::Kind;

// USE_CUDNN, GGML_CUDA_NCCL, cudnn and cudnn_enabled turn a library on, but CUDNN_STATIC does not.
bool IsSwitchFor(absl::string_view key, absl::string_view name) {
  const std::string pattern =
      absl::Substitute(R"((?i)(?:^|[_:-])$0(?:_enabled?|_support)?$$)", key);
  return HasMatch(name, pattern) &&
         !HasMatch(name, "(?i)(?:^|[_-])(?:no|disable|without|static|system)[_-]");
}

// Whether a project finds the library if an option of this `kind` is set to `value`.
bool Holds(const std::string& value, PathKind kind, const Library& library) {
  const auto has_library = [&](const std::string& dir) {
    return !os::Glob(dir, absl::StrCat("lib", library.main_library(), ".so")).empty() ||
           !os::Glob(dir, absl::StrCat("lib", library.main_library(), "*.a")).empty();
  };
  switch (kind) {
    case PathKind::kIncludeDir:
      return os::IsFile(JoinPath(value, library.main_header()));
    case PathKind::kLibraryFile:
      return os::IsFile(value);
    case PathKind::kLibraryDir:
      return has_library(value);
    case PathKind::kRoot:
      if (!os::IsFile(absl::StrCat(value, "/include/", library.main_header()))) return false;
      return library.main_library().empty() || absl::c_any_of(os::Glob(value, "lib*"), has_library);
  }
  return false;
}

// Whether one of the option's present values leads to the library.
bool IsMet(const PathOption& option, const Library& library) {
  return absl::c_any_of(option.values, [&](const std::string& value) {
    return IsAbsolute(value) && Holds(value, option.kind, library);
  });
}

// The options to set so that the project finds the library. If the project has searched, these are
// only the results that it did not find, since it may ignore a hint such as CUDNN_ROOT. Otherwise
// they are all the options that do not lead to the library yet.
std::vector<PathOption> PathsToSet(const ProjectOptions& options, const Library& library) {
  const bool has_results = absl::c_any_of(options.paths, [&](const PathOption& option) {
    return option.is_not_found || (!option.is_list && IsMet(option, library));
  });
  std::vector<PathOption> unmet;
  for (const PathOption& option : options.paths) {
    if (option.is_not_found || (!has_results && !IsMet(option, library))) unmet.push_back(option);
  }
  return unmet;
}

// The environment variable that `run` sets to the path for an option of this `kind`.
std::string RunsVariableFor(PathKind kind, const Library& library) {
  if (kind == PathKind::kRoot) return absl::StrCat(library.prefix, "_ROOT");
  if (kind == PathKind::kIncludeDir) return absl::StrCat(library.prefix, "_INCLUDE_DIR");
  if (kind == PathKind::kLibraryDir) return absl::StrCat(library.prefix, "_LIB_DIR");
  return absl::StrCat(library.prefix, "_LIBRARY");
}

// The -D options, quoted for a shell, for the switches that keep the library out of the build.
Words SettingsThatSwitchOn(const ProjectOptions& options, const Build& build) {
  std::vector<Switch> switches = options.switches;
  // After a miss, dlib forces its switch for CUDA off in the cache, and then never looks again.
  if (build.is_cmake && options.has_missed) Append(switches, options.cuda_switches);
  Words settings;
  for (const Switch& option : switches) {
    if (!option.is_on)
      settings.push_back(ShellQuote(absl::StrCat("-D", option.name, "=", option.on)));
  }
  return settings;
}

}  // namespace

void ProjectOptions::AddSwitch(const Switch& option, const Library& library) {
  if (IsSwitchFor(library.key, option.name)) switches.push_back(option);
  if (HasMatch(option.name, R"((?i:(?:use|with|enable)[_-]cuda)$|^cuda$|^[A-Z]+_CUDA$)"))
    cuda_switches.push_back(option);
}

std::optional<PathOption> PathOptionNamed(absl::string_view name, const Library& library) {
  constexpr std::pair<PathKind, const char*> kEndings[] = {
      {PathKind::kIncludeDir, "_inc(?:ludes?)?(?:_?(?:dirs?|paths?))?"},
      {PathKind::kLibraryDir, "_lib(?:rary)?_?dirs?"},
      {PathKind::kLibraryFile, "_lib(?:rary|raries)?(?:_path)?"},
      {PathKind::kRoot, "_(?:root|root_dir|home|path|dir|prefix)"}};
  for (const auto& [kind, ending] : kEndings) {
    if (HasMatch(name, absl::Substitute("(?i)(?:^|[_:])$0$1$$", library.key, ending)))
      return PathOption{std::string(name), kind};
  }
  return std::nullopt;
}

std::string PathFor(PathOption::Kind kind, const Install& install) {
  if (kind == PathKind::kRoot) return RootOf(install.place());
  if (kind == PathKind::kIncludeDir) return install.headers.dir;
  if (kind == PathKind::kLibraryDir) return install.binaries.dir();
  return install.binaries.file;
}

std::string CommandToTake(const Install& install, const ProjectOptions& options,
                          const Build& build) {
  const Library& library = *install.library;
  Words settings;  // Quoted for a shell.
  bool needs_prefix = false;
  for (const PathOption& option : PathsToSet(options, library)) {
    const std::string path = PathFor(option.kind, install);
    std::string kept;
    if (option.is_list && !option.values.empty()) kept = "," + absl::StrJoin(option.values, ",");
    std::string setting = ShellQuote(absl::StrCat("-D", option.name, "=", path, kept));
    // A wheel has no libcudnn.so, so only the prefix that `run` makes for it will do.
    if (!Holds(path, option.kind, library)) {
      setting =
          absl::StrCat("-D", option.name, "=\"$", RunsVariableFor(option.kind, library), "\"");
      if (!kept.empty()) setting += ShellQuote(kept);
      needs_prefix = true;
    }
    settings.push_back(std::move(setting));
  }
  Append(settings, SettingsThatSwitchOn(options, build));
  if (settings.empty()) return "";

  std::string command = BuildSystem::Of(build).SetOptionsCommand(settings, build);
  const std::string run = ShellJoin(UnderRunWith(install));
  // The settings refer to variables that exist only under `run`, so an inner shell must expand
  // them.
  if (needs_prefix) return absl::StrCat(run, " sh -c ", ShellQuote(command));
  // CMake may have stopped at its first miss, and `run` also serves the searches that come later.
  if (build.is_cmake) return absl::StrCat(run, " ", command);
  return command;
}

Words UnderRunWith(const Install& install) {
  const Library& library = install.library->owner();
  Words roots = {RootOf(install.place())};
  if (install.binaries.found()) AddOnce(roots, RootOf(install.binaries.dir()));
  return {"cushim", absl::StrCat(library.key, "=", absl::StrJoin(roots, ":")), "run", "--"};
}

}  // namespace cushim
