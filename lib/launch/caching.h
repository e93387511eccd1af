// Puts a compiler cache behind cushim, and notices one in front of it.
#pragma once

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "lib/command/chain.h"
#include "lib/repair/context.h"

namespace cushim {

// The cache to add for this command; empty for none. Fails if the setting names no program.
absl::StatusOr<std::string> CacheToAdd(const Chain& chain, const Invocation& invocation,
                                       const Settings& settings);

// Whether a cache started this process, and is waiting to store what it produces.
bool IsInsideCache(const os::Environment& env);

// The warning for a build whose commands run a cache before cushim.
std::optional<Finding> CheckCacheOrder(Context& context);

Finding CacheInFrontFinding(std::string_view cache);

}  // namespace cushim
