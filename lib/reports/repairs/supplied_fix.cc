#include "lib/reports/repairs/supplied_fix.h"

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/cmake_cache.h"
#include "lib/locate/exported.h"
#include "lib/locate/layout.h"
#include "lib/os/files.h"
#include "lib/repair/portable_path.h"
#include "lib/repair/reasons.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"

namespace cushim {
namespace {

// It is the project's own search that has to succeed, since more may depend on it than one flag.
CMakeFix FindsFor(const Words& entries, const Install& install, bool headers,
                  const os::Environment& env) {
  CMakeFix all;
  for (const std::string& entry : entries) {
    const CMakeFix one = FindForEntry(entry, headers ? "" : install.binaries.file, install, env);
    for (const std::string& find : one.finds) AddOnce(all.finds, find);
    all.setting = one.setting;
  }
  return all;
}

}  // namespace

SuppliedFixes::SuppliedFixes(const Resolver& resolver) : resolver_(resolver) {
  const Build& build = resolver.build();
  if (!build.is_cmake) return;
  cache_ = ReadCMakeCache(build.cache_file(), [](absl::string_view) { return true; });
  project_ = CMakeProject(build);
}

// A project may keep a hint beside the result of its search.
Words SuppliedFixes::EntriesHolding(const Repair::Item& item) const {
  Words entries;
  for (const auto& [name, value] : cache_) {
    const bool is_library_in_it = !item.need.is_for_headers() &&
                                  LibraryOfFile(value) == item.need.library &&
                                  Dirname(value) == item.supplied_path;
    if (value == item.supplied_path || is_library_in_it) entries.push_back(name);
  }
  return entries;
}

// True only for a search whose places are all in plain sight, and none of them the user's.
bool SuppliedFixes::SearchMissesWithoutRun(const std::string& entry,
                                           const Repair::Item& item) const {
  const std::vector<const CMakeProject::Command*> setters = project_.SettersOf(entry);
  if (setters.size() != 1 || !setters[0]->is_search()) return false;
  const std::string text = setters[0]->Text();
  // In a find module, CMake itself looks below PACKAGE_ROOT.
  if (absl::StrContains(text, "${") || absl::StrContains(text, item.root) ||
      absl::StartsWith(Basename(setters[0]->file), "Find") ||
      !CacheValue(cache_, "CMAKE_PREFIX_PATH").empty())
    return false;
  os::Environment users = resolver_.env();
  UndoExports(users);
  Words variables = AllMatches(text, R"(\bENV[ {](\w+))");
  Append(variables, {"CMAKE_PREFIX_PATH", "CMAKE_INCLUDE_PATH", "CMAKE_LIBRARY_PATH"});
  return absl::c_none_of(variables, [&](const std::string& name) { return users.IsSet(name); });
}

bool SuppliedFixes::IsRunsAlone(const Repair::Item& item, const Words& entries) const {
  const Library& library = *item.need.library;
  if (library.kind != LibraryKind::kStandalone) return false;
  if (IsInSetup(item.supplied_path) && resolver_.NamingOf(library).environment.empty()) return true;
  return absl::c_any_of(
      entries, [&](const std::string& entry) { return SearchMissesWithoutRun(entry, item); });
}

std::vector<Repair::Item> SuppliedFixes::EntriesBehind(const Repair::Item& item,
                                                       const Repair& repair) const {
  std::vector<Repair::Item> items;
  const std::string root = ExportedPrefix(item.need.library->key, resolver_.env());
  if (root.empty()) return items;
  for (const std::string& entry : EntriesUsedBy(item.cmake, resolver_.build())) {
    const std::string path = CacheValue(cache_, entry);
    const Library& library = *item.need.library;
    const bool is_library = LibraryOfFile(path) == &library;
    if (!is_library && !os::IsFile(JoinPath(path, library.main_header()))) continue;
    const Need need = is_library
                          ? Need{&library, Need::Kind::kSymbol, std::string(Basename(path))}
                          : Need{&library, Need::Kind::kHeader, std::string(library.main_header())};
    const Repair::Item supplied = {.need = need, .supplied_path = path, .root = root};
    const std::optional<Repair::Item> described = Describe(supplied, repair);
    if (described && described->cmake.is_for_project()) items.push_back(*described);
  }
  return items;
}

std::optional<Repair::Item> SuppliedFixes::Describe(Repair::Item item, const Repair& repair) const {
  const Words entries = EntriesHolding(item);
  if (!IsRunsAlone(item, entries)) return std::nullopt;

  const Build& build = resolver_.build();
  const Library& library = *item.need.library;
  const bool headers = item.need.is_for_headers();
  const Install install = InstallAt(library, item.root);
  item.account = absl::StrCat("gets the ", headers ? "headers" : "library", " of ",
                              Title(library, install.version()), " (", item.root,
                              ") through the variables that `run` sets");
  item.cmake = FindsFor(entries, install, headers, resolver_.env());
  if (!item.cmake.empty()) {
    const std::string top =
        os::ReadFile(JoinPath(build.Entry("CMAKE_HOME_DIRECTORY"), "CMakeLists.txt")).value_or("");
    if (absl::StrContains(top, item.cmake.finds.back())) return std::nullopt;
    item.fix = "after project(), add: " + absl::StrJoin(item.cmake.finds, "\n");
    if (!item.cmake.setting.empty())
      absl::StrAppend(&item.fix, "\n# with ", item.cmake.setting, " in the environment");
    return item;
  }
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
  const Fix fix = PermanentFix({item.need, install},
                               FixSiteOf(without_cache, resolver_.env(), repair.target, &command));
  item.fix = fix.text;
  item.cmake = fix.cmake;
  return item;
}

}  // namespace cushim
