// Judges every entry of a compilation database without building: a fast scan narrows the field,
// and each entry's own preprocessor settles what is left.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/locate/library.h"
#include "lib/repair/dry_runner.h"
#include "lib/resolve/resolver.h"
#include "lib/scan/include_scan.h"

namespace cushim {

struct Database {
  std::string file;
  Build build;
  BuildCommands commands;
};

// `path` is a build directory or a JSON file. Empty means the working directory, or its "build".
absl::StatusOr<Database> LoadDatabase(const std::string& path);

// What the entries with the same flags have in common.
struct FlagSet {
  std::vector<std::pair<const Library*, SearchDir>> reached;  // Where each main header is found.
  Findings findings;                                          // Conflicts and harmful flags.
  bool has_overrides = false;
};

struct Verdict {
  std::string target;
  std::shared_ptr<const FlagSet> flags;
  ScanResult scan;
  std::unique_ptr<DryRunOutcome> dry_run;  // Null if the scan was enough.
  std::string unjudged;                    // Why nothing can be said yet; empty otherwise.
};

struct SurveyOptions {
  size_t threads = 1;
  bool complete_plans = false;  // Go on until each entry passes, with views that last.
};

// One verdict for each command, in order.
absl::StatusOr<std::vector<Verdict>> Survey(const Database& database, const Resolver& resolver,
                                            const SurveyOptions& options);

}  // namespace cushim
