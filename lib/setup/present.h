// Shows an install to configure steps, under every variable that a project might read.
#pragma once

#include "absl/status/status.h"
#include "lib/locate/install.h"
#include "lib/os/environment.h"

namespace cushim {

// An install that find_path and find_library would not accept is given a prefix that they will.
absl::Status Present(const Install& install, os::Environment& env);

}  // namespace cushim
