// `cushim stats`: what the cache made of the last build, and where its time went.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/finding/report.h"
#include "lib/reports/caller.h"

namespace cushim {

// With a `build_path`, the last build in or below that directory. Otherwise the last build anywhere
// that compiled something, where compiles that were typed by hand count only if there are no
// others. A `trace_file` gets the compiles as a timeline.
absl::StatusOr<Report> Stats(const std::string& build_path, const std::string& trace_file,
                             const Caller& caller);

}  // namespace cushim
