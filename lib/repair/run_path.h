// Decides which run paths a link gets, and where, so that nothing else that it loads changes.
#pragma once

#include <optional>
#include <vector>

#include "lib/finding/finding.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"

namespace cushim {

// Sets the supply's `run_paths`, `run_path_last` and `run_paths_ahead`.
void PlaceRunPath(CommandLookup& lookup, Remedy& remedy);

// The run paths for libraries that the link finds by itself. A link that `is_repaired` gets all
// that it needs to start. One that works as given gets some under inject=always, and under `run`
// unless the project manages its run paths or makes a wheel to ship.
std::vector<Remedy> RunPathRemedies(CommandLookup& lookup, bool is_repaired);

// The warning for a repair that has put a directory of this machine into a wheel to ship.
std::optional<Finding> MachinePathInWheel(const Plan& plan, const Invocation& invocation);

}  // namespace cushim
