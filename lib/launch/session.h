// Runs one compile or link to its end: first as it is, then repaired for as long as that helps.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/os/text.h"
#include "lib/settings/settings.h"

namespace cushim {

// As a shell reports them.
inline constexpr int kNotExecutable = 126;
inline constexpr int kNotFound = 127;

struct Job {
  const Settings& settings;
  const os::Environment& env;
  const Invocation& invocation;
  const std::vector<Words>& wrappers;
  const Words& command;
};

// The status to exit with, or a fault that left the command not yet run.
absl::StatusOr<int> RunSession(const Job& job);

// Replaces this process by `words`. Returns a status only if that failed, having said why.
int Become(const Words& words, const os::Environment& env);

}  // namespace cushim
