// Puts an addition into words: why it was made, and what would end the need for it.
#pragma once

#include <string>

#include "lib/build/build.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/build_system.h"
#include "lib/diagnose/need.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/repair/plan.h"
#include "lib/util/text.h"

namespace cushim {

// Where the command came from, which decides the language of a fix.
struct FixSite {
  std::string target;  // May be empty.
  BuildSystem system = BuildSystem::kNone;
  bool is_nvcc = false;
  Words archives;             // All of them, if the install is linked statically.
  std::string include_entry;  // A cache entry whose value is the install's include directory.
};

FixSite FixSiteOf(const Build& build, const std::string& target, const Install& install,
                  const Invocation* invocation = nullptr);

// "cudnn.h cannot be found".
std::string Reason(const Need& need);

std::string PermanentFix(const Addition& addition, const FixSite& site);

// "added WORDS (cuDNN 8.9.7, from ORIGIN) because REASON".
std::string DescribeAddition(const Addition& addition);

// The short form: "added the include path of cuDNN 8.9.7 (DIR, from ORIGIN)".
std::string SummarizeAddition(const Addition& addition);

// The finding that reports a need of `target`, which may be empty.
Finding FindingOf(const Need& need, const std::string& target);

}  // namespace cushim
