// Runs one compile or link to its end: first as it is, then repaired for as long as that helps.
#pragma once

#include <vector>

#include "lib/command/invocation.h"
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

// Ends this process as the command ends. Returns only on a fault that left it not yet run.
absl::Status RunSession(const Job& job);

// Replaces this process by `words`. Returns a status only if that failed, having said why.
int Become(const Words& words, const os::Environment& env);

}  // namespace cushim
