// A build directory that is configured already ignores the environment. This says when it will.
#pragma once

#include <vector>

#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The directories that the command may build in, most likely first.
Words BuildDirectoriesOf(const Words& command);

// The directory that a `command` of CMake or Meson has configured since that file time; else empty.
std::string DirectoryConfiguredBy(const Words& command, int64_t started);

// For the build directory that `command` is about to use, if there is one.
Findings CheckExistingBuild(const Words& command, const std::vector<Install>& supplied,
                            const os::Environment& env);

}  // namespace cushim
