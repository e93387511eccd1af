// Finds the build directory of a command, and warns if that is configured already, and so will
// ignore what `run` puts in the environment.
#pragma once

#include <vector>

#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The directories that the command may build in, most likely first.
Words BuildDirectoriesOf(const Words& command);

// The build directory that `command` has configured; empty if there is none. For CMake, that is one
// whose files have changed since the file time `started`.
std::string DirectoryConfiguredBy(const Words& command, int64_t started);

// The ways in which the CMake build that `command` is about to use would ignore the set-up.
Findings CheckExistingBuild(const Words& command, const std::vector<Install>& supplied,
                            const os::Environment& env);

}  // namespace cushim
