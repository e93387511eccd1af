// Puts an addition into words: why it was made, and what would end the need for it.
#pragma once

#include <string>

#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/need.h"
#include "lib/os/environment.h"
#include "lib/repair/plan.h"
#include "lib/util/text.h"

namespace cushim {

// "cudnn.h cannot be found".
std::string Reason(const Need& need);

// The change to the project that would end the need for the addition.
Fix PermanentFix(const Addition& addition, const FixSite& site);
// Words the fix for a given `system`, such as the one that wrote a log.
Fix PermanentFix(const Addition& addition, const FixSite& site, const BuildSystem& system);

// "added WORDS (cuDNN 8.9.7, from ORIGIN) because REASON".
std::string DescribeAddition(const Addition& addition);

// The short form: "added the include path of cuDNN 8.9.7 (DIR, from ORIGIN)".
std::string SummarizeAddition(const Addition& addition);

// The finding that reports a need of `target`, which may be empty.
Finding FindingOf(const Need& need, const std::string& target);

}  // namespace cushim
