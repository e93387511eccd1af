// The repair loop over dry runs, for the reports.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/log.h"
#include "lib/os/environment.h"
#include "lib/repair/loop.h"
#include "lib/repair/view_store.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

struct DryRunOptions {
  ViewStore::Lifetime views = ViewStore::Lifetime::kCache;
  size_t most_runs = SIZE_MAX;  // With 0, the outcome has only the conflicts and their overrides.
  // Also catch an include that g++ 12 skips in silence after a false __has_include. Slower.
  bool watch_includes = true;
};

struct DryRunOutcome : Outcome {
  std::vector<Failure> failures;  // Of all runs.
};

absl::StatusOr<DryRunOutcome> RepairInDryRuns(Resolver& resolver, const Invocation& invocation,
                                              const DryRunOptions& options);

// Parses the command and locates its compiler.
absl::StatusOr<Invocation> ParseAndLocate(const Words& command, const os::Environment& env,
                                          const std::string& directory,
                                          Detail detail = Detail::kFull);

}  // namespace cushim
