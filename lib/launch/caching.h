// Notices a compiler cache that stands in front of cushim.
#pragma once

#include <optional>
#include <string_view>

#include "lib/os/environment.h"
#include "lib/repair/context.h"
#include "lib/report/finding.h"

namespace cushim {

// Whether a cache started this process, and is waiting to store what it produces.
bool IsInsideCache(const os::Environment& env);

// The warning for a build whose commands run a cache before cushim.
std::optional<Finding> CheckCacheOrder(Context& context);

Finding CacheInFrontFinding(std::string_view cache);

}  // namespace cushim
