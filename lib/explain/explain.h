// Names the cause of a failure. The launcher, `run` and every report come through here, so that
// they say the same.
#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/explain/log_reader.h"
#include "lib/explain/machine.h"
#include "lib/finding/finding.h"

namespace cushim {

// The causes of the log's errors, each once, with the deepest first. An error gets the first
// matching row whose check gives a finding.
Findings CausesInLog(const Log& log, Machine& machine);

// Why a command failed; empty for an ordinary error in the user's code.
std::optional<Finding> CauseOfFailure(absl::string_view diagnostics, const Invocation& invocation,
                                      Machine& machine);

// What a command is bound to fail for, without running it. Its compiler must be located. If
// `invocation` is null, the findings are about the set-up as a whole.
Findings PredictCauses(const Invocation* invocation, Machine& machine);

// Builds a small CUDA program with the toolchain of an nvcc command. Empty if that works; otherwise
// says why it failed, or that it could not be tried.
std::optional<Finding> TryToolchain(const Invocation& invocation, Machine& machine);

}  // namespace cushim
