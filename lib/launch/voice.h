// All that the launcher says, and how often.
#pragma once

#include <string_view>

#include "lib/plan/plan.h"
#include "lib/repair/context.h"

namespace cushim {

// One line on standard error, whatever the settings.
void Say(std::string_view text);

// Under verbosity=trace.
void Trace(const Settings& settings, std::string_view text);

// Errors always; warnings once for each build directory.
void Tell(Context& context, const Findings& findings);

// One note for each target and repair.
void NoteAdditions(Context& context, const Invocation& invocation,
                   const std::vector<Addition>& additions);

}  // namespace cushim
