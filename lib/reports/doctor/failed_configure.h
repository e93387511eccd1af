// Why a configure step did not finish, from its own log and from a trial of its compilers.
#pragma once

#include "lib/build/build.h"
#include "lib/explain/machine.h"
#include "lib/finding/finding.h"
#include "lib/reports/caller.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

// The causes that the configure step's log shows, if it was written at or after the file time
// `since`.
Findings CausesInConfigureLog(Resolver& resolver, int64_t since);

// The nvcc command with which a configure step would test its toolchain, going by the CMake cache
// and the environment. Empty if nothing names an nvcc.
Words ConfiguredNvcc(Machine& machine);

// Why a `command` of `run` failed, given the file time at which it `started`. Empty unless it ran
// a configure step that failed for a known cause.
Findings CauseOfFailedConfigure(const Words& command, int64_t started, const Caller& caller);

}  // namespace cushim
