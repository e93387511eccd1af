// Supplies an install to configure steps, under every variable that a project might read.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/locate/install.h"
#include "lib/os/environment.h"

namespace cushim {

// Returns `env` with the library's variables pointing at `install`. An install that find_path and
// find_library would not accept is given a prefix that they will, which is stored below `root`.
absl::StatusOr<os::Environment> SupplyInstall(const Install& install, const std::string& root,
                                              os::Environment env);

}  // namespace cushim
