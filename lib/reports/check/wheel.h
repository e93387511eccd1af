// Unpacks the shared libraries of a Python wheel, so that they can be checked as files.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/util/text.h"

namespace cushim {

// Writes the wheel's shared libraries under `site` as an installer would, and returns their paths,
// extension modules first.
absl::StatusOr<Words> UnpackWheel(const std::string& wheel, const std::string& site);

// Links the packages of `others` into `site`, where a run path from $ORIGIN will look for them.
void LinkPackages(const Words& others, const std::string& site);

}  // namespace cushim
