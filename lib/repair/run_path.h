// Places a remedy's run path among the link's own entries, so that the program loads the chosen
// library, and its other libraries from where it did before.
#pragma once

#include <optional>

#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/text.h"

namespace cushim {

// The entries of the run path that the command gives itself, or else those of LD_RUN_PATH.
Words OwnRunPath(const Invocation& invocation, const os::Environment& env);

// The entries of OwnRunPath, with $ORIGIN replaced by the directory of the output.
Words RunPathDirs(const Invocation& invocation, const os::Environment& env);

// Sets the remedy's `run_paths`, `run_path_last` and `run_paths_ahead`. An archive, a stub and a
// library in a system directory get no run path.
void PlaceRunPath(CommandLookup& lookup, Remedy& remedy);

// The warning for a repair that has put a directory of this machine into a wheel to ship.
std::optional<Finding> MachinePathInWheel(const Plan& plan, const Invocation& invocation);

}  // namespace cushim
