// `cushim check`: which install a built file will load, and whether that is the right one.
#pragma once

#include "absl/status/statusor.h"
#include "lib/report/report.h"
#include "lib/settings/settings.h"

namespace cushim {

absl::StatusOr<Report> Check(const Words& files, const Settings& settings,
                             const os::Environment& env);

}  // namespace cushim
