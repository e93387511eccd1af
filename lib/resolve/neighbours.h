// Outside CMake, one build may span several directories, each with a state of its own. These find
// the others, so that two installs are not mixed in one program unnoticed.
#pragma once

#include <optional>
#include <string>

#include "lib/finding/finding.h"
#include "lib/locate/resolution.h"
#include "lib/os/environment.h"
#include "lib/resolve/command_lookup.h"

namespace cushim {

// Where the outermost make runs, if the command belongs to a make that another one started.
std::string TopMakeDirectory(const os::Environment& env);

// A conflict if that directory, or one that holds an input of the link, was built with another
// install.
std::optional<Finding> CheckNeighbours(CommandLookup& lookup, const Resolution& used);

}  // namespace cushim
