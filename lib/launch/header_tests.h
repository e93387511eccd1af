// Keeps a repair from giving the files of one build two answers to the same __has_include.
//
// Each compile notes itself first, and then looks at the others. So of two that disagree, at least
// one sees it, in whichever order they run.
#pragma once

#include <optional>
#include <vector>

#include "lib/finding/finding.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"
#include "lib/state/compiles.h"

namespace cushim {

// Returns an error if this command and another compile of the build disagree on a header test. The
// command has succeeded with `plan`, which made the `changed` tests true. After an error, the
// command's outputs must not be kept.
std::optional<Finding> CheckHeaderTests(CommandLookup& lookup, const Plan& plan,
                                        const std::vector<HeaderTest>& changed);

}  // namespace cushim
