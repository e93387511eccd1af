// Judges every entry of a compilation database without building. The scanner follows each file's
// includes, and the entry's own preprocessor confirms what the scanner finds wrong.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/reports/audit/database.h"
#include "lib/reports/audit/flag_sets.h"
#include "lib/reports/audit/obstacle.h"
#include "lib/reports/dry_runner.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

// What is known of one entry.
struct Verdict {
  // A __has_include, and the chain of includes that leads to it.
  struct Test {
    const Library* library;
    std::string header;
    Words chain;
  };

  std::string target;
  std::shared_ptr<const FlagSet> flags;
  bool chosen = true;  // For an entry that the filter leaves out, nothing below is filled in.
  std::vector<const Library*> included;
  std::vector<Test> tested;                // One for each library that __has_include asks about.
  std::unique_ptr<DryRunOutcome> dry_run;  // Null if the scan found nothing to confirm.
  bool preprocessed = false;
  // Failures that the compiler cannot get to, so that only the scanner saw them.
  Needs unconfirmed;
  Obstacle obstacle;  // False if the file is judged.
};

struct SurveyOptions {
  size_t threads = 1;
  bool complete_plans = false;  // Go on until each entry passes, with views that last.
  Filter filter;
};

// One verdict for each command, in order.
absl::StatusOr<std::vector<Verdict>> Survey(const Database& database, const Resolver& resolver,
                                            const SurveyOptions& options);

}  // namespace cushim
