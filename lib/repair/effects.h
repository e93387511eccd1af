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

// The paths on which a repair of headers depends, and the __has_include tests that it makes true.
// Empty if no headers were added after a failure. The command has succeeded with `plan`, and
// `started` is the os::FileClock time at which its launcher started.
RepairEffects EffectsOf(const Plan& plan, CommandLookup& lookup, int64_t started);

}  // namespace cushim
