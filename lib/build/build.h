// A build directory, and what its configure step has pinned.
#pragma once

#include <future>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/locate/naming.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

struct Build {
  std::string path;
  bool is_cmake = false;
  // CMakeCache.txt is read at its first use, by which time the compiler is usually running.
  std::shared_future<CacheEntries> entries =
      std::async(std::launch::deferred, [] { return CacheEntries(); });

  // The entries of CMakeCache.txt that name an install, a tool or a setting.
  const CacheEntries& cache() const { return entries.get(); }
  std::string cache_file() const { return JoinPath(path, "CMakeCache.txt"); }
  std::string Entry(absl::string_view name) const { return CacheValue(cache(), name); }
};

// Whether this entry of CMakeCache.txt may name the hook.
bool IsHookEntry(std::string_view name);

// The nearest directory at or above `directory` with a CMake cache; else `directory` itself.
Build OpenBuild(const std::string& directory);

}  // namespace cushim
