// What a CMake project has said about the run paths of one of its targets.
#pragma once

#include "lib/build/build.h"
#include "lib/os/environment.h"

namespace cushim {

struct RunPathPolicy {
  bool is_managed = false;          // It leaves them out, or says which they are to be.
  bool has_install_path = false;    // The installed file gets a run path of the project's.
  bool installs_link_path = false;  // That is to include the directories of its libraries.
};

// The hook reads the target's properties, and hands them to its link in the environment. Without
// the hook, only what is in CMake's cache shows.
RunPathPolicy RunPathPolicyOf(const Build& build, const os::Environment& env);

}  // namespace cushim
