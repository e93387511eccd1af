// The parts that several reports share.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/build/cmake_cache.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/locate/install.h"
#include "lib/util/text.h"

namespace cushim {

// Adds the install to the report's "libraries", unless the library is there already.
void ListInstall(const Install& install, Report& report);

// "target T", or a stand-in if there is none.
std::string TargetPhrase(const std::string& target);

// "no problems found", "2 errors, 1 warning".
std::string CountFindings(const Findings& findings);

// The first few of `names`, and how many more there are.
std::string ListSome(const Words& names);

// `path` from `base` if it is below it, for a shorter line.
std::string Shorten(const std::string& path, const std::string& base);

// The build directory that a report is about: `path`, or the working directory if that is empty.
absl::StatusOr<BuildDirectory> BuildDirectoryAt(const std::string& path);

}  // namespace cushim
