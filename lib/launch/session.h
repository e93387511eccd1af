// Runs one compile or link to its end: first as it is, then repaired for as long as that helps.
#pragma once

#include "absl/status/statusor.h"
#include "lib/cache/cached_call.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// As a shell reports them.
inline constexpr int kNotExecutable = 126;
inline constexpr int kNotFound = 127;

// The status to exit with, or a fault that left the command not yet run.
absl::StatusOr<int> RunSession(const Job& job);

// Replaces this process by `words`. Returns a status only if that failed, having said why.
int ExecCommand(const Words& words, const os::Environment& env);

}  // namespace cushim
