// When an nvcc compile must go round the cache, because no key would make a hit right.
// Each function gives the reason, to follow "because", or an empty string.
#pragma once

#include <string>

#include "lib/cache/ccache_config.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"

namespace cushim {

// `invocation` must have been parsed with Detail::kFull.
std::string ReasonToBypass(const Invocation& invocation, const os::Environment& env);

std::string ReasonToBypass(const CcacheConfig& config);

}  // namespace cushim
