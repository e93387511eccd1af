#include "lib/build/project_options.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/cmake/project.h"
#include "lib/build/meson_info.h"
#include "lib/locate/layout.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

using PathKind = PathOption::Kind;

// As in USE_CUDNN, GGML_CUDA_NCCL, cudnn and cudnn_enabled, but not in CUDNN_STATIC.
bool IsSwitchFor(absl::string_view key, absl::string_view name) {
  const std::string pattern =
      absl::Substitute(R"((?i)(?:^|[_:-])$0(?:_enabled?|_support)?$$)", key);
  return HasMatch(name, pattern) &&
         !HasMatch(name, "(?i)(?:^|[_-])(?:no|disable|without|static|system)[_-]");
}

void AddSwitch(const Switch& option, const Library& library, ProjectOptions& options) {
  if (IsSwitchFor(library.key, option.name)) options.switches.push_back(option);
  if (HasMatch(option.name, R"((?i:(?:use|with|enable)[_-]cuda)$|^cuda$|^[A-Z]+_CUDA$)"))
    options.cuda_switches.push_back(option);
}

std::optional<bool> CMakeBoolean(const std::string& value) {
  const std::string upper = absl::AsciiStrToUpper(value);
  if (IsOneOf(upper, {"ON", "1", "TRUE", "YES"})) return true;
  if (IsOneOf(upper, {"OFF", "0", "FALSE", "NO"})) return false;
  return std::nullopt;
}

bool IsOnByDefault(const std::string& name, const CMakeProject& project) {
  return absl::c_any_of(project.commands(), [&](const CMakeCommand& command) {
    return command.name == "option" && command.Argument(0) == name &&
           CMakeBoolean(command.Argument(2)).value_or(true) && command.arguments.size() > 2;
  });
}

// The variable that a find_path or find_library of the library sets, whatever its name.
std::optional<PathOption> ResultOf(const CMakeCommand& command, const Library& library) {
  const std::string sought = command.Argument(command.Argument(1) == "NAMES" ? 2 : 1);
  if (command.name == "find_path" && sought == library.main_header())
    return PathOption{command.Argument(0), PathKind::kIncludeDir};
  if (command.name == "find_library" && sought == library.main_library())
    return PathOption{command.Argument(0), PathKind::kLibraryFile};
  return std::nullopt;
}

std::vector<PathOption> CMakePathOptions(const Library& library, const CMakeProject& project,
                                         const CacheEntries& cache) {
  std::vector<PathOption> paths;
  Words names;
  const auto add = [&](const std::optional<PathOption>& option) {
    if (option && IsIdentifier(option->name) && AddOnce(names, option->name))
      paths.push_back(*option);
  };
  for (const CMakeCommand& command : project.commands()) add(ResultOf(command, library));
  for (const auto& [name, value] : cache) {
    // find_package makes NAME_DIR for a package file, which few of these libraries have.
    const bool is_package_dir = HasMatch(name, "^[A-Za-z]+_DIR$") && value == name + "-NOTFOUND";
    if (is_package_dir) names.push_back(name);
    add(PathOptionNamed(name, library));
  }
  // A variable that the project reads and never sets is meant to be given with -D.
  for (const CMakeCommand& command : project.commands()) {
    const std::string text = command.Text();
    if (!absl::StrContains(absl::AsciiStrToLower(text), library.key)) continue;
    Words read = AllMatches(text, R"(\$\{(\w+)\})");
    if (IsOneOf(command.name, {"if", "elseif"})) Append(read, AllMatches(text, R"([( ](\w+_\w+))"));
    for (const std::string& name : read) {
      if (project.SettersOf(name).empty()) add(PathOptionNamed(name, library));
    }
  }
  return paths;
}

ProjectOptions CMakeOptionsAbout(const Library& library, const Build& build) {
  const CacheEntries cache =
      ReadCMakeCache(build.cache_file(), [](absl::string_view) { return true; });
  const CMakeProject project(build);
  ProjectOptions options = {.paths = CMakePathOptions(library, project, cache)};
  for (PathOption& option : options.paths) {
    const std::string value = CacheValue(cache, option.name);
    option.is_not_found = absl::EndsWith(value, "NOTFOUND");
    if (option.is_not_found) options.has_missed = true;
    if (!option.is_not_found && !value.empty()) option.values = {value};
  }
  for (const auto& [name, value] : cache) {
    const std::optional<bool> is_on = CMakeBoolean(value);
    if (!is_on) continue;
    AddSwitch({name, *is_on, *is_on == IsOnByDefault(name, project), "ON"}, library, options);
  }
  return options;
}

ProjectOptions MesonOptionsAbout(const Library& library, const Build& build) {
  ProjectOptions options;
  for (const MesonOption& option : MesonOptions(build.path)) {
    if (IsOneOf(option.type, {"boolean", "feature"})) {
      const bool is_on = option.values != Words{"false"} && option.values != Words{"disabled"};
      const char* on = option.type == "boolean" ? "true" : "enabled";
      AddSwitch({option.name, is_on, !option.is_set_by_user, on}, library, options);
    } else if (std::optional<PathOption> path = PathOptionNamed(option.name, library)) {
      // Meson's find_library takes directories only.
      if (path->kind == PathKind::kLibraryFile) path->kind = PathKind::kLibraryDir;
      path->values = option.values;
      path->is_list = option.type == "array";
      options.paths.push_back(*std::move(path));
    }
  }
  const Words answers = AllMatches(
      MesonLog(build.path),
      absl::Substitute(
          R"((?im)^(?:Library|Run-time dependency|Has header) "?$0(?:\.h" | found): (YES|NO))",
          library.key));
  options.has_missed = answers == Words{"NO"};
  return options;
}

// Whether a project that is given `value` for such an option finds the library there.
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
      return os::IsFile(absl::StrCat(value, "/include/", library.main_header())) &&
             (library.main_library().empty() ||
              absl::c_any_of(os::Glob(value, "lib*"), has_library));
  }
  return false;
}

bool IsMet(const PathOption& option, const Library& library) {
  return absl::c_any_of(option.values, [&](const std::string& value) {
    return IsAbsolute(value) && Holds(value, option.kind, library);
  });
}

// Hints count only if the project has searched for nothing, since it may ignore them otherwise.
std::vector<PathOption> PathsToSet(const ProjectOptions& options, const Library& library) {
  const bool has_results = absl::c_any_of(options.paths, [&](const PathOption& option) {
    return option.is_not_found || (!option.is_list && IsMet(option, library));
  });
  std::vector<PathOption> unmet;
  for (const PathOption& option : options.paths) {
    if (has_results ? option.is_not_found : !IsMet(option, library)) unmet.push_back(option);
  }
  return unmet;
}

// The variable in which `run` gives what such an option asks for.
std::string RunsVariableFor(PathKind kind, const Library& library) {
  if (kind == PathKind::kRoot) return absl::StrCat(library.prefix, "_ROOT");
  if (kind == PathKind::kIncludeDir) return absl::StrCat(library.prefix, "_INCLUDE_DIR");
  if (kind == PathKind::kLibraryDir) return absl::StrCat(library.prefix, "_LIB_DIR");
  return absl::StrCat(library.prefix, "_LIBRARY");
}

}  // namespace

ProjectOptions OptionsAbout(const Library& library, const Build& build) {
  return build.is_cmake ? CMakeOptionsAbout(library, build) : MesonOptionsAbout(library, build);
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
  std::vector<Switch> switches = options.switches;
  // After a miss, dlib forces its switch for CUDA off in the cache, and then never looks again.
  if (build.is_cmake && options.has_missed) Append(switches, options.cuda_switches);
  for (const Switch& option : switches) {
    if (!option.is_on)
      settings.push_back(ShellQuote(absl::StrCat("-D", option.name, "=", option.on)));
  }
  if (settings.empty()) return "";

  const std::string command =
      absl::StrCat(build.is_cmake ? "cmake " : "meson configure ", absl::StrJoin(settings, " "),
                   " ", ShellQuote(build.path));
  // `run` also serves the searches that a configure step has not got to yet.
  const std::string run = ShellJoin(UnderRunWith(install));
  if (needs_prefix) return absl::StrCat(run, " sh -c ", ShellQuote(command));
  return build.is_cmake ? absl::StrCat(run, " ", command) : command;
}

Words UnderRunWith(const Install& install) {
  const Library& library = install.library->owner();
  Words roots = {RootOf(install.place())};
  if (install.binaries.found()) AddOnce(roots, RootOf(install.binaries.dir()));
  return {"cushim", absl::StrCat(library.key, "=", absl::StrJoin(roots, ":")), "run", "--"};
}

}  // namespace cushim
