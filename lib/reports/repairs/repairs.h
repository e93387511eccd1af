// `cushim repairs`: what the launcher added in a build, for the targets that still need it.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/finding/report.h"
#include "lib/reports/caller.h"

namespace cushim {

// Covers the builds in and below `path`, or the working directory if that is empty.
absl::StatusOr<Report> ListRepairs(const std::string& path, const Caller& caller);

}  // namespace cushim
