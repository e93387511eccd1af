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

// The nvcc command that such a build would test its toolchain with, or else one from this shell;
// empty if there is no nvcc.
Words ConfiguredNvcc(Machine& machine);

// For a `command` of `run` that has failed, having started at that file time. Empty for an ordinary
// failure.
Findings CauseOfFailedConfigure(const Words& command, int64_t started, const Caller& caller);

}  // namespace cushim
