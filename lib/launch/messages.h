// All that the launcher prints, and how often.
#pragma once

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/repair/loop.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/state/build_state.h"

namespace cushim {

// One line on standard error, whatever the settings.
void PrintMessage(absl::string_view text);

// Under verbosity=trace.
void PrintTrace(const Settings& settings, absl::string_view text);

// False for a Makefile's test of the compiler, whose messages nobody reads.
bool StderrIsVisible(const Invocation& invocation);

// Errors always; warnings once for each build directory.
void PrintFindings(const Findings& findings, const Invocation& invocation,
                   const os::Environment& env, BuildState& state);

// One note for each target and repair, and then the findings. After a failure that those do not
// explain, its cause, once for each run of the build.
void PrintOutcome(const Outcome& outcome, const Invocation& invocation, Resolver& resolver,
                  BuildState& state);

}  // namespace cushim
