// What the launcher stores once a command has run, and recalls before the next.
#pragma once

#include <optional>

#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/repair/loop.h"
#include "lib/resolve/resolver.h"
#include "lib/state/build_state.h"
#include "lib/state/repairs.h"

namespace cushim {

// The repair that was made to this very compile, with the same source text.
std::optional<Repair> RecallRepair(const Invocation& invocation, const os::Environment& env,
                                   const BuildState& state);

void StoreOutcome(const Outcome& outcome, const Invocation& invocation, const Resolver& resolver,
                  BuildState& state);

}  // namespace cushim
