// Refuses a compile for what its command and variables show, before any program is asked.
#pragma once

#include "absl/status/status.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"

namespace cushim {

// `invocation` needs Detail::kFull.
absl::Status CheckCommand(const Invocation& invocation, const os::Environment& env);

// Checks only the options that the driver acts on itself, such as -save-temps.
absl::Status CheckDriverOptions(const Invocation& driver);

}  // namespace cushim
