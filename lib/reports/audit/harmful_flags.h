// Include flags that do harm, whichever library they were meant for.
#pragma once

#include "lib/command/invocation.h"
#include "lib/finding/finding.h"

namespace cushim {

Findings HarmfulFlags(const Invocation& invocation);

}  // namespace cushim
