#include "lib/setup/existing_build.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "lib/build/cmake_cache.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/command/search_order.h"
#include "lib/locate/bad_path.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/named_install.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"
#include "lib/os/files.h"
#include "lib/setup/hook.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

// The directories that the command may build in, most likely first.
Words Candidates(const Words& command) {
  if (command.empty()) return {".", "build"};
  const std::string_view program = Basename(command[0]);
  const bool is_cmake = program == "cmake";
  if (!is_cmake && !InList("make gmake ninja", program)) {
    // setup.py and pip builds that use CMake do so in "build".
    return program.starts_with("python") || program.starts_with("pip") ? Words{"build"} : Words();
  }
  const std::string_view option = is_cmake ? "-B" : "-C";
  Words candidates = {"."};
  for (size_t i = 1; i < command.size(); ++i) {
    const std::string& word = command[i];
    if ((word == option || word == "--build") && i + 1 < command.size()) return {command[i + 1]};
    if (word.starts_with(option)) return {word.substr(2)};
    if (is_cmake && !word.starts_with('-')) candidates.insert(candidates.begin(), word);
  }
  return candidates;
}

}  // namespace

Findings CheckExistingBuild(const Words& command, const std::vector<Install>& presented,
                            const os::Environment& env) {
  const Words candidates = Candidates(command);
  const auto dir = std::find_if(candidates.begin(), candidates.end(), [](const std::string& path) {
    return os::IsFile(JoinPath(path, "CMakeCache.txt"));
  });
  if (dir == candidates.end() || Contains(command, "--fresh")) return {};
  const BuildDirectory build = {os::RealPath(*dir), true};
  const auto mentions = [&](std::string_view text) {
    return AnyOf(command, [&](const std::string& word) { return word.starts_with(text); });
  };
  Findings findings;
  const std::vector<Step> steps = GeneratedSteps(build, env).value_or(std::vector<Step>());
  if (!std::all_of(steps.begin(), steps.end(), GoesThroughCushim) &&
      !mentions("-DCMAKE_PROJECT_TOP_LEVEL_INCLUDES")) {
    findings.push_back(
        {.id = "cache-ignores-setup",
         .message = Cat(
             build.cache_file(),
             " exists already, and keeps compile or link commands that do not go through cushim"),
         .fix = HookCommand(build.path)});
  }
  const CacheEntries entries =
      mentions("-U") ? CacheEntries() : ReadCMakeCache(build.cache_file(), MayNameInstall);
  for (const Install& install : presented) {
    const Library& library = *install.library;
    const Naming naming = {.cmake = NamedByCMake(library, entries), .build_dir = build.path};
    const Resolution cached = ResolveNamed(library, naming);
    if (!cached.decided() || (!cached.has_problem() && Interchangeable(cached.install, install))) {
      continue;
    }
    findings.push_back(
        {.id = "cache-ignores-setup",
         .message =
             Cat(build.cache_file(), " keeps another ", library.name, " than ", Describe(install)),
         .evidence = {cached.install.found() ? Cat("cached: ", Describe(cached.install))
                                             : "the cached one is gone"},
         .fix = ReconfigureFix(library, naming, RootOf(install.place())),
         .library = std::string(library.key)});
  }
  return findings;
}

}  // namespace cushim
