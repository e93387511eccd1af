// Says where a file of an install is in the project's own terms, so that a fix holds on other
// machines. Where the project could not find the install by itself, that is the path on this
// machine.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/locate/library.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// A CMake argument for the directory of `install`'s headers, or for one `file` of its libraries.
// What that needs is added to `fix`.
std::string IncludeDirInCMake(const Install& install, const Build& build,
                              const os::Environment& env, CMakeFix& fix);
std::string LibraryInCMake(const std::string& file, const Install& install, const Build& build,
                           const os::Environment& env, CMakeFix& fix);

// A fix that finds those headers, or with a `file` that library, for the project's own cache
// `entry`. Empty if only the path would do.
CMakeFix FindForEntry(const std::string& entry, const std::string& file, const Install& install,
                      const os::Environment& env);

// The project's own cache entries that `fix` relies on.
Words EntriesUsedBy(const CMakeFix& fix, const Build& build);

}  // namespace cushim
