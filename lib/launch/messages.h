// All that the launcher says, and how often.
#pragma once

#include <string_view>
#include <vector>

#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/repair/plan.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"

namespace cushim {

// One line on standard error, whatever the settings.
void PrintMessage(std::string_view text);

// Under verbosity=trace.
void PrintTrace(const Settings& settings, std::string_view text);

// Errors always; warnings once for each build directory.
void PrintFindings(Resolver& resolver, const Findings& findings);

// One note for each target and repair.
void PrintAdditions(Resolver& resolver, const Invocation& invocation,
                    const std::vector<Addition>& additions);

}  // namespace cushim
