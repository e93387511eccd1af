// `cushim audit` and `cushim compdb`: which targets have dropped a flag, and the database with the
// flags put back.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/finding/report.h"
#include "lib/reports/audit/database.h"
#include "lib/reports/caller.h"

namespace cushim {

// In both functions, `path` is as for LoadDatabase.
absl::StatusOr<Report> Audit(const std::string& path, const Caller& caller, size_t threads,
                             const Filter& filter);

absl::StatusOr<Report> WriteRepairedDatabase(const std::string& path, const std::string& output,
                                             const Caller& caller, size_t threads);

}  // namespace cushim
