// Notices a compiler cache that stands in front of cushim.
#pragma once

#include <optional>
#include <string_view>

#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// Whether a cache started this process, and is waiting to store what it produces.
bool IsInsideCache(const os::Environment& env);

// The warning for a build whose commands run a cache before cushim.
std::optional<Finding> CheckCacheOrder(Resolver& resolver);

Finding CacheInFrontFinding(std::string_view cache);

}  // namespace cushim
