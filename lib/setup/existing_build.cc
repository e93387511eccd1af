#include "lib/setup/existing_build.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/build/route.h"
#include "lib/finding/id.h"
#include "lib/locate/bad_path.h"
#include "lib/locate/layout.h"
#include "lib/locate/library.h"
#include "lib/locate/named_install.h"
#include "lib/locate/naming.h"
#include "lib/locate/resolution.h"
#include "lib/os/files.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/meson.h"
#include "lib/util/path.h"

namespace cushim {
Words BuildDirectoriesOf(const Words& command) {
  if (command.empty()) return {".", "build"};
  const absl::string_view program = Basename(command[0]);
  const bool is_cmake = program == "cmake";
  if (program == "configure") return {"."};
  if (program == "meson") return {MesonBuildDirectory(command)};
  if (!is_cmake && !IsOneOf(program, {"make", "gmake", "ninja"})) {
    // setup.py and pip builds that use CMake do so in "build".
    return absl::StartsWith(program, "python") || absl::StartsWith(program, "pip") ? Words{"build"}
                                                                                   : Words();
  }
  const absl::string_view option = is_cmake ? "-B" : "-C";
  Words candidates = {"."};
  for (size_t i = 1; i < command.size(); ++i) {
    const std::string& word = command[i];
    if ((word == option || word == "--build") && i + 1 < command.size()) return {command[i + 1]};
    if (absl::StartsWith(word, option)) return {word.substr(2)};
    if (is_cmake && !absl::StartsWith(word, "-")) candidates.insert(candidates.begin(), word);
  }
  return candidates;
}

std::string DirectoryConfiguredBy(const Words& command, int64_t started) {
  if (!IsCMakeConfigure(command)) return MesonBuildDirectory(command);
  Words dirs = BuildDirectoriesOf(command);
  // A preset names its directory in a file.
  for (const char* below : {"*/CMakeFiles", "*/*/CMakeFiles", "*/*/*/CMakeFiles"}) {
    if (absl::c_none_of(command,
                        [](const std::string& word) { return word.starts_with("--preset"); }))
      break;
    for (const std::string& dir : os::Glob(".", below)) dirs.push_back(Dirname(dir));
  }
  for (const std::string& dir : dirs) {
    if (os::StatusOf(JoinPath(dir, "CMakeFiles/cmake.check_cache")).ChangedSince(started))
      return os::RealPath(dir);
  }
  return "";
}

Findings CheckExistingBuild(const Words& command, const std::vector<Install>& supplied,
                            const os::Environment& env) {
  const Words candidates = BuildDirectoriesOf(command);
  const auto dir = absl::c_find_if(candidates, [](const std::string& path) {
    return os::IsFile(JoinPath(path, "CMakeCache.txt"));
  });
  if (dir == candidates.end() || absl::c_linear_search(command, "--fresh")) return {};
  const Build build = OpenBuild(os::RealPath(*dir));
  const auto mentions = [&](absl::string_view text) {
    return absl::c_any_of(command,
                          [&](const std::string& word) { return absl::StartsWith(word, text); });
  };
  Findings findings;
  // A configure step gets the hook, which mends that.
  const std::vector<CompilerCall> calls =
      GeneratedCalls(build, env).value_or(std::vector<CompilerCall>());
  const auto bypasses_cushim = [&](const CompilerCall& call) {
    return !RouteOf(call, env).reaches_cushim();
  };
  if (!IsCMakeConfigure(command) && absl::c_any_of(calls, bypasses_cushim)) {
    findings.push_back(
        {.id = FindingId::kCacheIgnoresSetup,
         .message = absl::StrCat(
             build.cache_file(),
             " exists already, and keeps compile or link commands that do not go through cushim"),
         .fix = CMakeSystem().HowToAddCushim(build)});
  }
  const CacheEntries entries = mentions("-U") ? CacheEntries() : build.cache();
  for (const Install& install : supplied) {
    const Library& library = *install.library;
    const Naming naming = {.cmake = NamedByCMake(library, entries), .build_dir = build.path};
    const Resolution cached = ResolveLevel(library, naming, Level::kCMake);
    if (!cached.decided() || (!cached.has_problem() && Interchangeable(cached.install, install))) {
      continue;
    }
    findings.push_back(
        {.id = FindingId::kCacheIgnoresSetup,
         .message = absl::StrCat(build.cache_file(), " keeps another ", library.name, " than ",
                                 Describe(install)),
         .evidence = {cached.install.found() ? absl::StrCat("cached: ", Describe(cached.install))
                                             : "the cached one is gone"},
         .fix = ReconfigureFix(library, naming, RootOf(install.place())),
         .library = std::string(library.key)});
  }
  return findings;
}

}  // namespace cushim
