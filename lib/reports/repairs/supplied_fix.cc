#include "lib/reports/repairs/supplied_fix.h"

#include <functional>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/cmake/portable_path.h"
#include "lib/locate/layout.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/repair/reasons.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

std::string AccountOf(const Repair::Item& item, const Install& install) {
  const char* part = item.need.is_for_headers() ? "headers" : "library";
  return absl::StrCat("gets the ", part, " of ", Title(*install.library, install.version()), " (",
                      item.root, ") through the variables that `run` sets");
}

Repair::Item WithFinds(Repair::Item item, const Install& install, const CMakeFix& finds) {
  item.account = AccountOf(item, install);
  item.cmake = finds;
  item.fix = "after project(), add: " + absl::StrJoin(finds.finds, "\n");
  if (!finds.setting.empty())
    absl::StrAppend(&item.fix, "\n# with ", finds.setting, " in the environment");
  return item;
}

}  // namespace

SuppliedFixes::SuppliedFixes(const Resolver& resolver) : resolver_(resolver) {
  const Build& build = resolver.build();
  if (!build.is_cmake) return;
  cache_ = ReadCMakeCache(build.cache_file(), [](absl::string_view) { return true; });
  project_ = CMakeProject(build);
  const std::string top = JoinPath(build.Entry("CMAKE_HOME_DIRECTORY"), "CMakeLists.txt");
  top_file_ = os::ReadFile(top).value_or("");
}

// Whether `path` can only have come from `run`, being in a prefix that `run` made. False if the
// user has set a variable for the library, since without `run` the project may read that one.
bool SuppliedFixes::IsInRunsPrefix(const std::string& path, const Library& library) const {
  return library.is_standalone() && IsInSetup(path) &&
         resolver_.NamingOf(library).environment.empty();
}

// Whether the project's search for the cache `entry` is sure to fail without `run`. That is known
// only if the search spells out all its places, and the user has set none of its variables.
bool SuppliedFixes::SearchMissesWithoutRun(const std::string& entry, const Install& install) const {
  const std::vector<const CMakeProject::Command*> setters = project_.SettersOf(entry);
  if (setters.size() != 1 || !setters[0]->is_search()) return false;
  const std::string text = setters[0]->Text();
  const bool has_unknown_places = absl::StrContains(text, "${");
  const bool names_install = absl::StrContains(text, RootOf(install.place()));
  if (has_unknown_places || names_install) return false;
  // In a find module, CMake itself looks below PACKAGE_ROOT.
  if (absl::StartsWith(Basename(setters[0]->file), "Find")) return false;
  if (!CacheValue(cache_, "CMAKE_PREFIX_PATH").empty()) return false;
  os::Environment users = resolver_.env();
  UndoRunVariables(users);
  Words variables = AllMatches(text, R"(\bENV[ {](\w+))");
  Append(variables, {"CMAKE_PREFIX_PATH", "CMAKE_INCLUDE_PATH", "CMAKE_LIBRARY_PATH"});
  return absl::c_none_of(variables, [&](const std::string& name) { return users.IsSet(name); });
}

// The commands that set each cache entry which has a path of the install from `run` alone. None may
// be left out, since a project may use the library only if all its searches succeed.
CMakeFix SuppliedFixes::FindsFor(const Install& install) const {
  const Library& library = *install.library;
  CMakeFix all;
  for (const auto& [entry, value] : cache_) {
    const bool is_library = LibraryOfFile(value) == &library;
    std::string file = value;
    if (!is_library) file = JoinPath(value, library.main_header());
    const bool is_supplied = IsAbsolute(file) && os::IsFile(file) &&
                             IsOfSuppliedInstall(&library, file, resolver_.env());
    if (!is_supplied) continue;
    const std::vector<const CMakeProject::Command*> setters = project_.SettersOf(entry);
    const bool is_only_a_hint =
        !setters.empty() && absl::c_none_of(setters, std::mem_fn(&CMakeCommand::is_search));
    if (is_only_a_hint) continue;
    const bool needs_run = IsInRunsPrefix(value, library) || SearchMissesWithoutRun(entry, install);
    if (!needs_run) continue;
    std::string library_file;
    if (is_library) library_file = install.binaries.file;
    const CMakeFix one = FindForEntry(entry, library_file, install, resolver_.env());
    for (const std::string& find : one.finds) AddOnce(all.finds, find);
    all.setting = one.setting;
  }
  return all;
}

std::optional<Repair::Item> SuppliedFixes::DescribeEntriesBehind(Repair::Item item) const {
  item.root = SuppliedPrefix(item.need.library->key, resolver_.env());
  if (item.root.empty() || EntriesUsedBy(item.cmake, resolver_.build()).empty())
    return std::nullopt;
  const Install install = InstallAt(*item.need.library, item.root);
  const CMakeFix finds = FindsFor(install);
  // If CMakeLists.txt has the last of the commands, the fix has been applied already.
  if (finds.empty() || absl::StrContains(top_file_, finds.finds.back())) return std::nullopt;
  return WithFinds({.need = item.need, .root = item.root}, install, finds);
}

std::optional<Repair::Item> SuppliedFixes::Describe(Repair::Item item, const Repair& repair) const {
  const Install install = InstallAt(*item.need.library, item.root);
  if (const CMakeFix finds = FindsFor(install); !finds.empty()) {
    if (absl::StrContains(top_file_, finds.finds.back())) return std::nullopt;
    return WithFinds(item, install, finds);
  }
  if (!IsInRunsPrefix(item.supplied_path, *install.library)) return std::nullopt;

  item.account = AccountOf(item, install);
  const Build& build = resolver_.build();
  if (build.is_cmake && item.need.kind == Need::Kind::kSymbol) {
    // Adding the library would leave the project's own, broken path on the link.
    item.fix = absl::StrCat("take ", Basename(item.supplied_path),
                            " from find_library, and not from a variable of the environment");
    return item;
  }
  // The project's cache entries have their values from `run`, so the fix must not use them.
  const Build without_cache = {build.path, build.is_cmake};
  const Invocation command =
      ParseInvocation(repair.command, resolver_.env(), repair.directory).value_or(Invocation());
  const Fix fix =
      PermanentFix({item.need, install}, {without_cache, resolver_.env(), repair.target, &command});
  item.fix = fix.text;
  item.cmake = fix.cmake;
  return item;
}

}  // namespace cushim
