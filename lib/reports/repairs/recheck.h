// Checks a stored repair against the build's present commands, since the user may have fixed the
// project after the repair was made.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"
#include "lib/state/repairs.h"

namespace cushim {

// The key is the real path of the file that a call writes.
using CallsByOutput = std::map<std::string, CompilerCall>;

// Empty if the build has neither generated files nor a compile_commands.json.
CallsByOutput CurrentCalls(const Build& build, const os::Environment& env);

// The items of `repair` that the present call for the same output still needs, or still has from
// `run`. An item that cannot be checked is kept.
std::vector<Repair::Item> ItemsStillNeeded(const Repair& repair, const CallsByOutput& calls,
                                           Resolver& resolver);

}  // namespace cushim
