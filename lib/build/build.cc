#include "lib/build/build.h"

#include <algorithm>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/ninja_file.h"
#include "lib/command/chain.h"
#include "lib/command/compiler_link.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "re2/re2.h"

namespace cushim {
namespace {

bool IsHookEntry(std::string_view name) {
  return name == "CMAKE_PROJECT_TOP_LEVEL_INCLUDES" || name == "CMAKE_PROJECT_INCLUDE" ||
         name == "CMAKE_PROJECT_INCLUDE_BEFORE" || name == "CMAKE_TOOLCHAIN_FILE";
}

// Every compile asks this of every entry.
bool IsOfInterest(absl::string_view entry) {
  const std::string_view name(entry.data(), entry.size());
  if (!name.starts_with("CMAKE_")) return name == "CUSHIM_SETTINGS" || MayNameInstall(entry);
  return name.ends_with("_COMPILER") || name.ends_with("_LAUNCHER") || name.ends_with("_RPATH") ||
         name == "CMAKE_HOME_DIRECTORY" || name == "CMAKE_PREFIX_PATH" ||
         name == "CMAKE_MAKE_PROGRAM" || name == "CMAKE_CACHEFILE_DIR" || IsHookEntry(name);
}

std::string FindCMakeBuild(const std::string& directory) {
  // A try_compile has a cache of its own, and belongs to the build above it.
  const size_t probe =
      std::min(directory.find("/CMakeFiles/CMakeScratch"), directory.find("/CMakeFiles/CMakeTmp"));
  if (probe != std::string::npos) return directory.substr(0, probe);
  for (std::string dir = directory;; dir = Dirname(dir)) {
    // Anyone can leave a CMakeCache.txt in /tmp.
    if (os::HasFamiliarOwner(JoinPath(dir, "CMakeCache.txt"), directory)) return dir;
    if (dir == Dirname(dir)) return "";
  }
}

// A hook that `cushim key=value cmake-hook` wrote starts by setting its launcher. The hook of `run`
// has its launcher beside it.
Words LauncherInHook(const std::string& file) {
  static const re2::LazyRE2 kSet = {R"((?m)^set\(_cushim_launcher(.*)\)$)", RE2::Latin1};
  static const re2::LazyRE2 kWord = {R"( \[=+\[(.*?)\]=+\])", RE2::Latin1};
  if (Basename(file) == "cushim-run.cmake") return {JoinPath(Dirname(file), kLauncherLink)};
  std::string list;
  RE2::PartialMatch(os::ReadHead(file, 16384), *kSet, &list);
  Words words;
  re2::StringPiece rest(list);
  for (std::string word; RE2::Consume(&rest, *kWord, &word);) words.push_back(word);
  return words;
}

}  // namespace

std::vector<Words> Build::PinnedLaunchers() const {
  std::vector<Words> launchers = is_cmake ? std::vector<Words>() : CompilersOfMeson(path);
  for (const auto& [name, value] : cache()) {
    const Words list = absl::StrSplit(value, ';', absl::SkipEmpty());
    if (absl::EndsWith(name, "_COMPILER") || absl::EndsWith(name, "_LAUNCHER"))
      launchers.push_back(list);
    if (!IsHookEntry(name)) continue;
    for (const std::string& file : list)
      launchers.push_back(LauncherInHook(JoinPath(Entry("CMAKE_HOME_DIRECTORY"), file)));
  }
  launchers.push_back(
      absl::StrSplit(absl::StrCat("cushim;", Entry("CUSHIM_SETTINGS")), ';', absl::SkipEmpty()));
  std::erase_if(launchers, [](const Words& words) { return words.empty() || !IsCushim(words[0]); });
  return launchers;
}

Build OpenBuild(const std::string& directory) {
  Build build = {FindCMakeBuild(directory), true};
  if (build.path.empty()) return {directory};
  build.entries =
      std::async(std::launch::deferred, ReadCMakeCache, build.cache_file(), IsOfInterest);
  return build;
}

}  // namespace cushim
