// Reads CMakeCache.txt.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "lib/locate/naming.h"

namespace cushim {

// The name and the value in a "NAME:TYPE=VALUE" line; empty for a comment or anything else.
std::optional<std::pair<absl::string_view, absl::string_view>> ParseCacheLine(
    absl::string_view line);

// The entries whose names are `wanted`; none if the file cannot be read.
CacheEntries ReadCMakeCache(const std::string& file, bool (*wanted)(absl::string_view name));
CacheEntries ReadWholeCMakeCache(const std::string& file);

}  // namespace cushim
