// Tries a command without writing its outputs: a compile is only preprocessed, and a link goes to
// a temporary directory. Repairs are planned as the launcher would plan them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/log.h"
#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/repair/plan.h"
#include "lib/repair/view_store.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

struct RehearsalOptions {
  ViewStore::Lifetime views = ViewStore::Lifetime::kCache;
  size_t most_runs = SIZE_MAX;

  // Also catch an include that g++ 12 skips in silence after a false __has_include. Slower.
  bool watch_includes = true;
};

struct Rehearsal {
  Plan plan;
  Findings findings;
  std::vector<Failure> failures;  // Of all runs.
  bool succeeded = false;         // The last run did.
  std::string diagnostics;        // Of the last run.
};

// `invocation` must have been parsed in full detail.
absl::StatusOr<Rehearsal> Rehearse(Resolver& resolver, const Invocation& invocation,
                                   const RehearsalOptions& options);

// Parses in full detail and locates the compiler.
absl::StatusOr<Invocation> ParseForRehearsal(const Words& command, const os::Environment& env,
                                             const std::string& directory);

}  // namespace cushim
