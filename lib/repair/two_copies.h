// Finds the NVIDIA headers that a failed compile could have taken from two places.
#pragma once

#include "lib/finding/finding.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"

namespace cushim {

// For each library, the first header that the compile includes while a copy with other contents
// comes later on its search path. The command is taken as it runs with `plan`.
Findings HeadersFoundTwice(CommandLookup& lookup, const Plan& plan);

}  // namespace cushim
