// Running a compile a second time: which commands allow that, when it is called for, and what the
// first run must not leave behind.
#pragma once

#include <cstdint>

#include "lib/command/invocation.h"
#include "lib/os/supervisor.h"

namespace cushim {

// Whether the command compiles, and could be run a second time to the same effect.
bool CanBeAdmitted(const Invocation& invocation);

// Whether the compiler or one of its steps died by SIGKILL, as it does when memory runs out.
bool WasKilled(const os::Attempt& attempt);

// Removes each output and depfile that was written at or after `time` of the file clock.
void RemoveOutputsSince(int64_t time, const Invocation& invocation);

}  // namespace cushim
