// The repair loop over dry runs, for the reports.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/explain/causes/dropped.h"
#include "lib/locate/library.h"
#include "lib/repair/loop.h"
#include "lib/repair/view_store.h"
#include "lib/resolve/resolver.h"

namespace cushim {

struct DryRunOptions {
  ViewStore::Lifetime views = ViewStore::Lifetime::kTemporary;
  size_t most_runs = SIZE_MAX;
  // Also catch an include that g++ 12 skips in silence after a false __has_include. Slower.
  bool watch_includes = true;
};

struct DryRunOutcome : Outcome {
  std::vector<NeedSite> failures;  // Of all runs.
};

// Whether one of the `failures` is for `library`. Null stands for any that is not in the table.
bool HasFailureFor(const Library* library, const std::vector<NeedSite>& failures);

// Finds what the launcher would add to the command, without making the command's output. A command
// that fails is an outcome like any other; an error means a fault of cushim's own.
absl::StatusOr<DryRunOutcome> RepairInDryRuns(Resolver& resolver, const Invocation& invocation,
                                              const DryRunOptions& options);

}  // namespace cushim
