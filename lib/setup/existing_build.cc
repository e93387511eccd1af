#include "lib/setup/existing_build.h"

#include <optional>
#include <string>
#include <utility>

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
namespace {

bool HasWordStarting(const Words& command, absl::string_view start) {
  return absl::c_any_of(command,
                        [&](const std::string& word) { return absl::StartsWith(word, start); });
}

bool HasCallThatBypassesCushim(const std::vector<CompilerCall>& calls, const os::Environment& env) {
  return absl::c_any_of(
      calls, [&](const CompilerCall& call) { return !RouteOf(call, env).reaches_cushim(); });
}

// The finding that CMakeCache.txt names another install than the supplied one, if it does.
std::optional<Finding> CheckCachedInstall(const Install& supplied, const Build& build) {
  const Library& library = *supplied.library;
  const Naming naming = {.cmake = NamedByCMake(library, build.cache()), .build_dir = build.path};
  const Resolution cached = ResolveLevel(library, naming, Level::kCMake);
  if (!cached.decided()) return std::nullopt;
  if (!cached.has_problem() && Interchangeable(cached.install, supplied)) return std::nullopt;
  std::string evidence = "the cached one is gone";
  if (cached.install.found()) evidence = absl::StrCat("cached: ", Describe(cached.install));
  return Finding{.id = FindingId::kCacheIgnoresSetup,
                 .message = absl::StrCat(build.cache_file(), " keeps another ", library.name,
                                         " than ", Describe(supplied)),
                 .evidence = {evidence},
                 .fix = ReconfigureFix(library, naming, RootOf(supplied.place())),
                 .library = std::string(library.key)};
}

}  // namespace

Words BuildDirectoriesOf(const Words& command) {
  if (command.empty()) return {".", "build"};
  const absl::string_view program = Basename(command[0]);
  if (program == "configure") return {"."};
  if (program == "meson") return {MesonBuildDirectory(command)};
  // setup.py and pip builds that use CMake do so in "build".
  if (absl::StartsWith(program, "python") || absl::StartsWith(program, "pip")) return {"build"};
  const bool is_cmake = IsOneOf(program, {"cmake", "cmake3"});
  if (!is_cmake && !IsOneOf(program, {"make", "gmake", "ninja"})) return {};

  const absl::string_view option = is_cmake ? "-B" : "-C";
  Words candidates = {"."};
  for (size_t i = 1; i < command.size(); ++i) {
    const std::string& word = command[i];
    const bool names_next_word = word == option || word == "--build";
    if (names_next_word && i + 1 < command.size()) return {command[i + 1]};
    if (absl::StartsWith(word, option)) return {word.substr(option.size())};
    // In `cmake DIR`, the directory may be an existing build as well as the sources.
    if (is_cmake && !absl::StartsWith(word, "-")) candidates.insert(candidates.begin(), word);
  }
  return candidates;
}

std::string DirectoryConfiguredBy(const Words& command, int64_t started) {
  if (absl::StartsWith(Basename(command[0]), "meson")) return MesonBuildDirectory(command);
  if (!IsCMakeConfigure(command)) return "";
  Words dirs = BuildDirectoriesOf(command);
  // A preset names its directory in a file, so each build directory nearby is a candidate.
  if (HasWordStarting(command, "--preset")) {
    for (const char* pattern : {"*/CMakeFiles", "*/*/CMakeFiles", "*/*/*/CMakeFiles"}) {
      for (const std::string& dir : os::Glob(".", pattern)) dirs.push_back(Dirname(dir));
    }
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
  Findings findings;
  const std::vector<CompilerCall> calls =
      GeneratedCalls(build, env).value_or(std::vector<CompilerCall>());
  // A configure step needs no warning, because it gets the hook, which reroutes every call.
  if (!IsCMakeConfigure(command) && HasCallThatBypassesCushim(calls, env)) {
    findings.push_back(
        {.id = FindingId::kCacheIgnoresSetup,
         .message = absl::StrCat(
             build.cache_file(),
             " exists already, and keeps compile or link commands that do not go through cushim"),
         .fix = CMakeSystem().HowToAddCushim(build)});
  }
  // With -U, the command may be about to remove the very entries that name another install.
  if (HasWordStarting(command, "-U")) return findings;
  for (const Install& install : supplied) {
    if (std::optional<Finding> finding = CheckCachedInstall(install, build))
      findings.push_back(*std::move(finding));
  }
  return findings;
}

}  // namespace cushim
