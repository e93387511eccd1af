// The repair loop over scans, for a file that the compiler cannot get through because another
// header is missing.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/explain/causes/dropped.h"
#include "lib/repair/view_store.h"
#include "lib/reports/dry_runner.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// Scans a command, and gives the first header that it lacks and that a repair might add.
using FirstFailure = absl::FunctionRef<std::optional<NeedSite>(const Invocation&)>;

absl::StatusOr<DryRunOutcome> RepairInScans(Resolver& resolver, const Invocation& invocation,
                                            ViewStore::Lifetime views, FirstFailure first_failure);

}  // namespace cushim
