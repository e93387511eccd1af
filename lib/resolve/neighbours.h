// Outside CMake, one build may span several directories, each with a state of its own. A command
// looks at the other directories, so that two installs are not mixed in one program unnoticed.
#pragma once

#include <optional>

#include "lib/finding/finding.h"
#include "lib/locate/resolution.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/text.h"

namespace cushim {

// The outermost make's directory, and those in which the inputs of a link may have been built.
Words NeighbourDirectories(CommandLookup& lookup);

// A conflict if a neighbouring directory was built with another install than `used`.
std::optional<Finding> CheckNeighbours(CommandLookup& lookup, const Resolution& used);

}  // namespace cushim
