// Supplies a toolkit's libraries that have no row in the library table, such as the driver's stub.
#pragma once

#include <optional>

#include "lib/locate/need.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"

namespace cushim {

// Empty if the toolkit that the command is due has nothing that meets the need.
std::optional<Remedy> RemedyForOtherLibrary(CommandLookup& lookup, const Need& need);

}  // namespace cushim
