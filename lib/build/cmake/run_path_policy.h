// What a CMake project has said about the run paths of one of its targets.
#pragma once

#include "lib/build/build.h"
#include "lib/os/environment.h"

namespace cushim {

struct RunPathPolicy {
  bool is_managed = false;          // The project turns run paths off, or names its own.
  bool has_install_path = false;    // The installed file gets a run path of the project's.
  bool installs_link_path = false;  // The installed run path lists the linked directories.
};

// The hook reads the target's properties, and hands them to its link in the environment. Without
// the hook, only what is in CMake's cache shows.
RunPathPolicy RunPathPolicyOf(const Build& build, const os::Environment& env);

}  // namespace cushim
