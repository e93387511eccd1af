// Finds the paths by which a command reaches an install that `run` supplied to its build. Such a
// command needs no repair, and yet might fail without cushim.
#pragma once

#include <optional>
#include <string>

#include "lib/command/invocation.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/state/repairs.h"

namespace cushim {

// The path by which a compile reaches the headers of the supplied install, or a link its binaries.
// Empty if `run` supplied none for the library, or if the command has no such path.
std::optional<Repair::Item> SuppliedTo(const Invocation& invocation, const Library& library,
                                       const os::Environment& env);

}  // namespace cushim
