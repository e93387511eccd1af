// What a compile's result depends on that ccache does not hash. The text goes into ccache's key, so
// it describes programs and installs by their contents, which are the same on any machine.
#pragma once

#include <string>

#include "lib/cache/ccache_config.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/repair/plan.h"

namespace cushim {

// For an nvcc compile parsed with Detail::kFull, for an MPI wrapper, and for each supplied install.
// Empty for a gcc or clang command that needed no repair, whose key must stay as it is.
std::string KeyText(const Invocation& invocation, const Plan& plan, const CcacheConfig& config,
                    const os::Environment& env);

}  // namespace cushim
