// The BuildSystem for CMake, with any generator.
#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/build/build_system.h"
#include "lib/build/cmake/cache.h"
#include "lib/build/cmake/options.h"
#include "lib/build/cmake/portable_path.h"
#include "lib/build/ninja_file.h"
#include "lib/command/compiler.h"
#include "lib/command/compiler_link.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "re2/re2.h"

namespace cushim {
namespace {

// The launcher, with its settings, that the hook in `file` uses; empty if the file does not name
// one. A hook that `cushim key=value cmake-hook` wrote starts by setting its launcher. The hook of
// `run` has its launcher beside it.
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

Words SplitList(absl::string_view list) { return absl::StrSplit(list, ';', absl::SkipEmpty()); }

// Adds the find commands and the variable that `argument` depends on to `pieces`.
void AddPrerequisites(const CMakeArgument& argument, CMakeFix& pieces) {
  for (const std::string& find : argument.finds) AddOnce(pieces.finds, find);
  if (!argument.setting.empty()) pieces.setting = argument.setting;
}

// Words a fix. `command` is its last CMake command, which gives the target what the others find.
Fix FixFromPieces(CMakeFix pieces, const std::string& command) {
  std::string text;
  if (!pieces.replaces.empty()) {
    const char* files = pieces.replaces.size() > 1 ? "files" : "file";
    text = absl::StrCat("replace ", absl::StrJoin(pieces.replaces, " "), " with the ", files, ": ");
  }
  for (const std::string& find : pieces.finds) absl::StrAppend(&text, find, "\n");
  text += command;
  if (!pieces.setting.empty())
    absl::StrAppend(&text, "\n# with ", pieces.setting, " in the environment");
  return {text, std::move(pieces)};
}

class CMake : public BuildSystem {
 public:
  std::vector<Words> Launchers(const Build& build) const override {
    std::vector<Words> launchers;
    for (const auto& [name, value] : build.cache()) {
      if (absl::EndsWith(name, "_COMPILER") || absl::EndsWith(name, "_LAUNCHER"))
        launchers.push_back(SplitList(value));
      if (!IsHookEntry(name)) continue;
      for (const std::string& file : SplitList(value))
        launchers.push_back(LauncherInHook(JoinPath(build.Entry("CMAKE_HOME_DIRECTORY"), file)));
    }
    // The hook gives its launcher the settings in this cache entry.
    launchers.push_back(SplitList("cushim;" + build.Entry("CUSHIM_SETTINGS")));
    return launchers;
  }

  ProjectOptions OptionsAbout(const Library& library, const Build& build) const override {
    return CMakeOptionsAbout(library, build);
  }

  bool IsConfigureUnfinished(const Build& build) const override {
    const char* build_file = HasNinjaFile(build.path) ? "build.ninja" : "Makefile";
    if (os::StatusOf(JoinPath(build.path, build_file)).size == 0) return true;
    const auto time_of = [&](const char* name) {
      return os::ModifiedTime(JoinPath(build.path, name));
    };
    // CMake makes pkgRedirects anew (from 3.24), configures, saves the cache if it has changed, and
    // writes check_cache. If all is well so far it generates, and if that passes too it writes
    // check_cache again.
    const int64_t started = time_of("CMakeFiles/pkgRedirects");
    const int64_t saved = time_of("CMakeCache.txt");
    const int64_t generated = time_of("CMakeFiles/TargetDirectories.txt");
    const int64_t ended = time_of("CMakeFiles/cmake.check_cache");
    const bool failed_to_generate = ended < generated;
    if (failed_to_generate) return true;
    const bool has_start_time = started != 0;
    if (has_start_time) return generated < started;
    // Before 3.24, the only sign is a cache that CMake saved after it last generated. A cache that
    // is newer than check_cache was changed by something else.
    return generated < saved && saved <= ended;
  }

  std::string RecordedPaths(const Build& build) const override {
    return os::ReadFile(build.cache_file()).value_or("");
  }

  std::string Phrase(const Change& change, const Build& build) const override {
    if (change.cmake.empty()) return absl::StrCat("in the project's CMake files, ", change.flags);
    const std::string settings = ShellJoin(change.cmake);
    if (!build.is_cmake) return absl::StrCat("configure a new build directory with: ", settings);
    std::string text = "reconfigure: ";
    if (change.changes_compiler)
      absl::StrAppend(&text, "rm -rf ", ShellQuote(build.path), "/CMakeFiles && ");
    return text + SetOptionsCommand({settings}, build);
  }

  Fix HeaderFix(const Install& install, const FixSite& site) const override {
    if (site.target.empty()) return BuildSystem::HeaderFix(install, site);
    const CMakeArgument dir = IncludeDirInCMake(install, site.build, site.env);
    CMakeFix pieces = {.include_dir = dir.text};
    AddPrerequisites(dir, pieces);
    return FixFromPieces(pieces, absl::StrCat("target_include_directories(", site.target,
                                              " SYSTEM PRIVATE ", pieces.include_dir, ")"));
  }

  Fix LinkFix(const LinkChange& change, const FixSite& site) const override {
    if (site.target.empty()) return BuildSystem::LinkFix(change, site);
    const Install& install = change.install;
    const Words& names = change.dropped_names;
    const Words words = change.WordsForHostCompiler();
    const auto has_plain_name = [&](const std::string& name) {
      return os::IsFile(JoinPath(install.binaries.dir(), absl::StrCat("lib", name, ".so")));
    };
    CMakeFix pieces = {.replaces = names};
    // Whether the dropped -l names would find the same files, given only their directory.
    pieces.is_found_by_name =
        !names.empty() && words == change.shared && absl::c_all_of(names, has_plain_name);
    for (const std::string& word : words) {
      if (word.starts_with("-")) {
        pieces.libraries.push_back(word);
        continue;
      }
      const CMakeArgument library = LibraryInCMake(word, install, site.build, site.env);
      AddPrerequisites(library, pieces);
      pieces.libraries.push_back(library.text);
    }
    return FixFromPieces(pieces, absl::StrCat("target_link_libraries(", site.target, " PRIVATE ",
                                              absl::StrJoin(pieces.libraries, " "), ")"));
  }

  std::string ObstacleIn(const std::string& dir, bool is_for_link,
                         const FixSite& site) const override {
    std::string obstacle = PathObstacle(dir, ";\"\\|", "CMake");
    if (obstacle.empty()) obstacle = BuildSystem::ObstacleIn(dir, is_for_link, site);
    // CMake hands a run path to the linker with -Wl, which splits it at commas.
    if (obstacle.empty() && is_for_link) obstacle = PathObstacle(dir, ",", "CMake's run path");
    return obstacle;
  }

  std::string HowToAddCushim(const Build& build) const override {
    return SetOptionsCommand({"-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=\"$(cushim cmake-hook)\""},
                             build);
  }

  std::string HowToRebuildFromClean(const Build& build) const override {
    return ShellJoin({"cmake", "--build", build.path, "--clean-first"});
  }

  std::string BuildTargetsCommand(const Words& targets, const Build& build) const override {
    Words command = {"cmake", "--build", build.path, "--target"};
    Append(command, targets);
    return ShellJoin(command);
  }

  std::string SetOptionsCommand(const Words& settings, const Build& build) const override {
    return absl::StrCat("cmake ", absl::StrJoin(settings, " "), " ", ShellQuote(build.path));
  }

  // Only the cache entries that name a lost directory are reset, so the user's options stay.
  // CMakeFiles has to go, because CMake also records its compilers there.
  std::string ConfigureAgainCommand(const Words& run, const Build& build) const override {
    Words command = run;
    command.emplace_back("cmake");
    for (const auto& [name, value] : ReadWholeCMakeCache(build.cache_file())) {
      if (LostSetupDirectoryIn(value).empty()) continue;
      if (absl::EndsWith(name, "_COMPILER") && IdentifyCompiler(value)) {
        command.push_back(absl::StrCat("-D", name, "=", Basename(value)));
      } else {
        command.push_back(absl::StrCat("-U", name));
      }
    }
    command.push_back(build.path);
    return absl::StrCat(ShellJoin({"rm", "-rf", JoinPath(build.path, "CMakeFiles")}), " && ",
                        ShellJoin(command));
  }
};

}  // namespace

const BuildSystem& CMakeSystem() {
  static const CMake cmake;
  return cmake;
}

}  // namespace cushim
