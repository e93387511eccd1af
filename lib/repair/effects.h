// What a repaired compile depends on, and what else its repair changes.
#pragma once

#include <cstdint>
#include <string>

#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"
#include "lib/state/compiles.h"
#include "lib/state/repairs.h"

namespace cushim {

// All that is needed to work out later what `source` includes: the whole command with `plan`
// applied, its directory, and the variables that add to the include path.
Compile CompileOf(const Invocation& invocation, const std::string& source, const Plan& plan,
                  const os::Environment& env);

// For a command that has succeeded with `plan`, in a launcher that `started` at that file time.
RepairEffects EffectsOf(const Plan& plan, CommandLookup& lookup, int64_t started);

}  // namespace cushim
