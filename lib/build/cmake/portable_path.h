// Names the files of an install in CMake code, by the project's own variables and searches, so that
// a fix also holds on other machines. Where no search would find a file, its path is used.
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

// One argument of a CMake command, and what gives it its value.
struct CMakeArgument {
  std::string text;     // "${CUDNN_HEADER_DIR}", or a path.
  Words finds;          // The commands that must come first.
  std::string setting;  // "NAME=PATH", if `finds` read a variable that the user has yet to set.
};

// The argument for the directory of `install`'s headers.
CMakeArgument IncludeDirInCMake(const Install& install, const Build& build,
                                const os::Environment& env);

// The argument for `file`, which is one of `install`'s binaries.
CMakeArgument LibraryInCMake(const std::string& file, const Install& install, const Build& build,
                             const os::Environment& env);

// A fix that sets the project's own cache `entry` to the library `file`, or to the directory of the
// install's headers if `file` is empty. The fix is empty if no search would find that.
CMakeFix FindForEntry(const std::string& entry, const std::string& file, const Install& install,
                      const os::Environment& env);

// The project's own cache entries that `fix` relies on.
Words EntriesUsedBy(const CMakeFix& fix, const Build& build);

}  // namespace cushim
