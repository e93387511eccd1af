#include "lib/build/build.h"

#include <algorithm>
#include <string_view>

#include "lib/build/cmake/cache.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"

namespace cushim {
namespace {

// Whether Build::cache() keeps the entry with this name. Every compile calls this for each entry of
// CMakeCache.txt, so the common case is decided first.
bool IsOfInterest(absl::string_view entry) {
  const std::string_view name(entry.data(), entry.size());
  if (!name.starts_with("CMAKE_")) return name == "CUSHIM_SETTINGS" || MayNameInstall(entry);
  if (name.ends_with("_COMPILER") || name.ends_with("_LAUNCHER") || name.ends_with("_RPATH"))
    return true;
  return name == "CMAKE_HOME_DIRECTORY" || name == "CMAKE_PREFIX_PATH" ||
         name == "CMAKE_MAKE_PROGRAM" || name == "CMAKE_CACHEFILE_DIR" || IsHookEntry(name);
}

// The CMake build directory that `directory` belongs to; empty if there is none.
std::string FindCMakeBuild(const std::string& directory) {
  // A try_compile has a cache of its own, and belongs to the build above it.
  const size_t probe =
      std::min(directory.find("/CMakeFiles/CMakeScratch"), directory.find("/CMakeFiles/CMakeTmp"));
  if (probe != std::string::npos) return directory.substr(0, probe);
  for (std::string dir = directory;; dir = Dirname(dir)) {
    // The cache's owner is checked because anyone can leave a CMakeCache.txt in /tmp.
    if (os::HasFamiliarOwner(JoinPath(dir, "CMakeCache.txt"), directory)) return dir;
    if (dir == Dirname(dir)) return "";
  }
}

}  // namespace

bool IsHookEntry(std::string_view name) {
  return name == "CMAKE_PROJECT_TOP_LEVEL_INCLUDES" || name == "CMAKE_PROJECT_INCLUDE" ||
         name == "CMAKE_PROJECT_INCLUDE_BEFORE" || name == "CMAKE_TOOLCHAIN_FILE";
}

Build OpenBuild(const std::string& directory) {
  Build build = {.path = FindCMakeBuild(directory), .is_cmake = true};
  if (build.path.empty()) return {directory};
  build.entries =
      std::async(std::launch::deferred, ReadCMakeCache, build.cache_file(), IsOfInterest);
  return build;
}

}  // namespace cushim
