// A build directory that is configured already ignores the environment. This says when it will.
#pragma once

#include <vector>

#include "lib/locate/install.h"
#include "lib/os/environment.h"
#include "lib/report/finding.h"

namespace cushim {

// For the build directory that `command` is about to use, if there is one.
Findings CheckExistingBuild(const Words& command, const std::vector<Install>& presented,
                            const os::Environment& env);

}  // namespace cushim
