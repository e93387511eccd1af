// Tells from a configured build's commands and options whether the project has taken a library.
#pragma once

#include <optional>
#include <vector>

#include "lib/build/compilation_database.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// Leaves out any call that cannot be parsed.
std::vector<Invocation> ParseCalls(const std::vector<CompilerCall>& calls,
                                   const os::Environment& env);

struct NotTaken {
  Finding finding;
  Words switches_off;  // The project's options that leave the library out by default.
};

// The libraries that the user has named, or that the project has looked for in vain, and that none
// of its commands uses. One is left out if the user has switched it off, or no option would help.
std::vector<NotTaken> LibrariesNotTaken(const std::vector<Invocation>& commands,
                                        Resolver& resolver);

}  // namespace cushim
