// Decides where an install's run path goes, so that it changes nothing else that the program loads.
#pragma once

#include <vector>

#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"

namespace cushim {

// Sets the supply's `run_paths`, `run_path_last` and `run_path_mirror`.
void PlaceRunPath(const Invocation& invocation, const os::Environment& env, Supply& supply);

// The run paths for libraries that the link finds by itself: the toolkit's under inject=always, and
// under `run` those that it presented and those of a Python extension's wheels.
std::vector<Supply> RunPathSupplies(CommandLookup& lookup);

}  // namespace cushim
