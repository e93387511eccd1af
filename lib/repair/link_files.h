// Picks the files of a chosen install that a link must get.
#pragma once

#include "lib/locate/install.h"
#include "lib/locate/need.h"
#include "lib/repair/link_survey.h"
#include "lib/repair/remedy.h"
#include "lib/resolve/command_lookup.h"

namespace cushim {

// The remedy for `needs`, or the problem that `install` lacks the file or symbol of the first need,
// which is given as the reason. The result has neither for a symbol that only looks like one of the
// toolkit's. Its `resolution` is left to the caller.
RemedyResult RemedyFromInstall(CommandLookup& lookup, const Needs& needs, const LinkSurvey& survey,
                               const Install& install);

}  // namespace cushim
