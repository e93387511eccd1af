// Decides where an install's run path goes, so that it changes nothing else that the program loads.
#pragma once

#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/repair/plan.h"

namespace cushim {

// Sets the supply's `run_path_last` and `run_path_mirror`.
void PlaceRunPath(const Invocation& invocation, const os::Environment& env, Supply& supply);

}  // namespace cushim
