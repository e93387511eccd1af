#include "lib/build/cmake/options.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/cmake/project.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

std::optional<bool> CMakeBoolean(const std::string& value) {
  const std::string upper = absl::AsciiStrToUpper(value);
  if (IsOneOf(upper, {"ON", "1", "TRUE", "YES"})) return true;
  if (IsOneOf(upper, {"OFF", "0", "FALSE", "NO"})) return false;
  return std::nullopt;
}

// Whether an option() of the project turns `name` on; false if there is no such option().
bool IsOnByDefault(const std::string& name, const CMakeProject& project) {
  return absl::c_any_of(project.commands(), [&](const CMakeCommand& command) {
    if (command.name != "option" || command.Argument(0) != name) return false;
    // The form is option(NAME "help" [value]). A value such as ${OTHER} is taken to be on.
    const bool has_value = command.arguments.size() > 2;
    return has_value && CMakeBoolean(command.Argument(2)).value_or(true);
  });
}

// The variable that `command` sets, whatever its name, if the command is a find_path for the
// library's header or a find_library for its binary.
std::optional<PathOption> ResultOf(const CMakeCommand& command, const Library& library) {
  std::string sought = command.Argument(1);
  if (sought == "NAMES") sought = command.Argument(2);
  if (command.name == "find_path" && sought == library.main_header())
    return PathOption{command.Argument(0), PathOption::Kind::kIncludeDir};
  if (command.name == "find_library" && sought == library.main_library())
    return PathOption{command.Argument(0), PathOption::Kind::kLibraryFile};
  return std::nullopt;
}

// The variables that `command` reads; none unless it mentions the library.
Words VariablesReadBy(const CMakeCommand& command, const Library& library) {
  const std::string text = command.Text();
  if (!absl::StrContains(absl::AsciiStrToLower(text), library.key)) return {};
  Words names = AllMatches(text, R"(\$\{(\w+)\})");
  // A condition reads a variable by its bare name, as in if(CUDNN_ROOT).
  if (IsOneOf(command.name, {"if", "elseif"})) Append(names, AllMatches(text, R"([( ](\w+_\w+))"));
  return names;
}

// The variables that say where the library is, without their values: the results of the project's
// searches for it, and the cache entries and unset variables that are named for it.
std::vector<PathOption> CMakePathOptions(const Library& library, const CMakeProject& project,
                                         const CacheEntries& cache) {
  std::vector<PathOption> paths;
  Words seen;
  const auto add = [&](const std::optional<PathOption>& option) {
    if (option && IsIdentifier(option->name) && AddOnce(seen, option->name))
      paths.push_back(*option);
  };
  for (const CMakeCommand& command : project.commands()) add(ResultOf(command, library));
  for (const auto& [name, value] : cache) {
    // find_package makes NAME_DIR for a package file, which few of these libraries have. So
    // that entry is never offered as an option.
    const bool is_package_dir = HasMatch(name, "^[A-Za-z]+_DIR$") && value == name + "-NOTFOUND";
    if (is_package_dir) {
      seen.push_back(name);
    } else {
      add(PathOptionNamed(name, library));
    }
  }
  // A variable that the project reads and never sets is meant to be given with -D.
  for (const CMakeCommand& command : project.commands()) {
    for (const std::string& name : VariablesReadBy(command, library)) {
      if (project.SettersOf(name).empty()) add(PathOptionNamed(name, library));
    }
  }
  return paths;
}

}  // namespace

ProjectOptions CMakeOptionsAbout(const Library& library, const Build& build) {
  const CacheEntries cache = ReadWholeCMakeCache(build.cache_file());
  const CMakeProject project(build);
  ProjectOptions options = {.paths = CMakePathOptions(library, project, cache)};
  for (PathOption& option : options.paths) {
    const std::string value = CacheValue(cache, option.name);
    option.is_not_found = absl::EndsWith(value, "NOTFOUND");
    if (option.is_not_found) {
      options.has_missed = true;
    } else if (!value.empty()) {
      option.values = {value};
    }
  }
  for (const auto& [name, value] : cache) {
    const std::optional<bool> is_on = CMakeBoolean(value);
    if (!is_on) continue;
    const bool is_default = *is_on == IsOnByDefault(name, project);
    options.AddSwitch({.name = name, .is_on = *is_on, .is_default = is_default, .on = "ON"},
                      library);
  }
  return options;
}

}  // namespace cushim
