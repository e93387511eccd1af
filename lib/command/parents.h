// All that cushim asks of the processes above it. Each question here is one that no variable or
// file can answer.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/util/text.h"

namespace cushim {

// Whether the parent is a compiler cache. ccache sets only CCACHE_DISABLE, as users do too.
bool IsChildOfCache();

// Whether one of the nearest ancestors is another cushim. No variable tells, because a cushim that
// runs an ordinary compiler leaves the environment as it is.
bool IsBelowCushim();

// The outermost make or ninja, which tells one run of a build from the next.
std::optional<os::Ancestor> OutermostBuildTool();

// Where the outermost make runs, if the command belongs to a make that another one started.
// Otherwise empty.
std::string TopMakeDirectory(const os::Environment& env);

// The command lines of the ancestors, the nearest first. Nothing else shows whether pip will
// install the wheel that it builds.
std::vector<Words> CommandsAbove();

}  // namespace cushim
