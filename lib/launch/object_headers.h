// Notes which headers went into each object, for the link that will one day take it.
#pragma once

#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"
#include "lib/state/output_records.h"
#include "lib/util/text.h"

namespace cushim {

// For a command that has succeeded with `plan`. `included` are the files that it read, if they
// are known already.
void NoteObjectHeaders(CommandLookup& lookup, const Plan& plan, const Words& included,
                       OutputRecords& records);

}  // namespace cushim
