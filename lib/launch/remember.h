// What the launcher stores once a command has run, and recalls before the next.
#pragma once

#include <optional>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/repair/loop.h"
#include "lib/resolve/resolver.h"
#include "lib/state/build_state.h"
#include "lib/state/compile_log.h"
#include "lib/state/output_records.h"
#include "lib/state/repairs.h"

namespace cushim {

// The repair that was made to this very compile, if nothing that it reads has changed since.
std::optional<Repair> RecallRepair(const Invocation& invocation, const os::Environment& env,
                                   const OutputRecords& records);

// Stores the installs that the command was given, so that the rest of the build gets the same.
void StoreInstallsUsed(const Outcome& outcome, const Invocation& invocation,
                       const Resolver& resolver, BuildState& state);

// Stores the repair of a command that has succeeded, or forgets the old one if the command needs
// none now. `supplied` is what the command has from `run`.
void StoreRepair(const Outcome& outcome, const RepairEffects& effects,
                 const std::vector<Repair::Item>& supplied, const Invocation& invocation,
                 const Resolver& resolver, OutputRecords& records);

// Completes `compile`, which started at `start_us`, and adds it to the compile log and the journal.
void StoreCompile(LoggedCompile compile, const Invocation& invocation, int64_t start_us,
                  const os::Environment& env, const OutputRecords& records);

// Keeps one record of all the repairs that the probes of a directory's last configure step needed.
void StoreProbeRepairs(const Outcome& outcome, const Invocation& probe, const os::Environment& env);

}  // namespace cushim
