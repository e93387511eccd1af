// What is said of a header or library of the table that a log's command could not find: the flag
// that the launcher would have added, or why it could add none.
#pragma once

#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/explain/context.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/need.h"
#include "lib/util/text.h"

namespace cushim {

// Where in the user's code a need showed.
struct NeedSite {
  Need need;            // The library is null for a missing header that is not in the table.
  Words include_chain;  // "file:line", from the source to the failing include.
};

// The missing headers, libraries and symbols that a tool's output reports.
std::vector<NeedSite> NeedSitesIn(absl::string_view diagnostics);

// The finding for a need that a log shows, with the flag that its command lacks. Empty if the need
// turns out to be a symbol of the project's own. Only for a log: for a command that runs here, the
// repair loop has dealt with the need.
Diagnosis DroppedFlag(const Need& need, DiagnosisContext& context);

// The first install in sight that has what is needed, and works.
std::optional<Install> FindElsewhere(const Need& need, DiagnosisContext& context);

// To each finding that reports one of `needs` as unmet, adds where else on this machine it is.
void OfferOtherInstalls(const Needs& needs, DiagnosisContext& context, Findings& findings);

}  // namespace cushim
