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
    return PathOption{command.Argument(0), PathOption::Kind::kIncludeDir};
  if (command.name == "find_library" && sought == library.main_library())
    return PathOption{command.Argument(0), PathOption::Kind::kLibraryFile};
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

}  // namespace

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
    options.AddSwitch({name, *is_on, *is_on == IsOnByDefault(name, project), "ON"}, library);
  }
  return options;
}

}  // namespace cushim
