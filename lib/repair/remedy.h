// Meets a command's needs from the install that the Resolver chooses for it, or says why that
// cannot be done.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/locate/need.h"
#include "lib/locate/resolution.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"
#include "lib/state/objects.h"

namespace cushim {

// With neither a remedy nor a problem, the need was only apparent.
struct RemedyResult {
  std::optional<Remedy> remedy;
  std::optional<Finding> problem;
  Resolution resolution;  // How the remedy's install was chosen.
};

// Checks whether adding a directory would be useless or harmful, because the command already
// reaches the header or a copy of the library. If so, returns a result without a remedy, which has
// a problem if that copy lacks the header. Otherwise returns nothing, and RemedyForHeaders applies.
std::optional<RemedyResult> RuleOutHeaders(CommandLookup& lookup, const Need& need);

RemedyResult RemedyForHeaders(CommandLookup& lookup, const Need& need);

// Chooses the install for a link, and the files to add. The result has a problem if there is no
// install, or if it would put two versions in the program. `needs` are all for one library.
// `of_sources` are the headers that the command itself compiles with.
RemedyResult RemedyForLibrary(CommandLookup& lookup, const Needs& needs,
                              const HeadersUsed& of_sources = {});

// For a library of the toolkit that has no row in the table, such as the driver's stub. Empty if
// the command's toolkit has nothing that meets the need.
std::optional<Remedy> RemedyForOtherLibrary(CommandLookup& lookup, const Need& need);

// The run paths for libraries that the link finds by itself. A link that `is_repaired` gets all
// that it needs to start. One that works as given gets some under inject=always, and under `run`
// unless the project manages its run paths or makes a wheel to ship.
std::vector<Remedy> RunPathRemedies(CommandLookup& lookup, bool is_repaired);

// Why the resolution has nothing for the need.
Finding WhyNoRemedy(const Need& need, const Resolution& resolution);

// An error that starts with the need and goes on with `why` it stays unmet.
Finding Unmet(const Need& need, FindingId id, absl::string_view why, std::string fix);

}  // namespace cushim
