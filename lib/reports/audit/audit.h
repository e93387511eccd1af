// `cushim audit` and `cushim compdb`: which targets have dropped a flag, and the database with the
// flags put back.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/finding/report.h"
#include "lib/os/environment.h"
#include "lib/settings/settings.h"

namespace cushim {

absl::StatusOr<Report> Audit(const std::string& path, const Settings& settings,
                             const os::Environment& env, size_t threads);

absl::StatusOr<Report> WriteRepairedDatabase(const std::string& path, const std::string& output,
                                             const Settings& settings, const os::Environment& env,
                                             size_t threads);

}  // namespace cushim
