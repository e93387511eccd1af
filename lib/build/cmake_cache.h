// Finds the build directory that a command runs in, and reads its CMakeCache.txt.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "lib/locate/naming.h"

namespace cushim {

struct BuildDirectory {
  std::string path;
  bool is_cmake = false;

  std::string cache_file() const;
};

// The nearest directory at or above `directory` with a CMake cache; else `directory` itself.
BuildDirectory FindBuildDirectory(const std::string& directory);

// One "NAME:TYPE=VALUE" line; empty for a comment or anything else.
std::optional<std::pair<std::string_view, std::string_view>> ParseCacheLine(std::string_view line);

// The entries whose names are `wanted`; none if the file cannot be read.
CacheEntries ReadCMakeCache(const std::string& file, bool (*wanted)(std::string_view name));

// Empty if there is no such entry.
std::string CacheValue(const CacheEntries& entries, std::string_view name);

}  // namespace cushim
