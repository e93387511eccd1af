// Shows an install to configure steps, under every variable that a project might read.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "lib/locate/install.h"
#include "lib/os/environment.h"

namespace cushim {

// An install that find_path and find_library would not accept is given a prefix that they will.
// That is stored below `root`.
absl::Status SupplyInstall(const Install& install, const std::string& root, os::Environment& env);

}  // namespace cushim
