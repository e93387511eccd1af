// Notices a compiler cache that stands in front of cushim.
#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"
#include "lib/state/build_state.h"

namespace cushim {

// Whether a cache started this process, and is waiting to store what it produces.
bool IsInsideCache(const os::Environment& env);

// The warning for a build whose commands run a cache before cushim.
std::optional<Finding> CheckCacheOrder(const Resolver& resolver, BuildState& state);

Finding CacheInFrontFinding(absl::string_view cache);

}  // namespace cushim
