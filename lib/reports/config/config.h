// `cushim config`: each setting, and where its value came from.
#pragma once

#include "absl/status/statusor.h"
#include "lib/finding/report.h"
#include "lib/reports/caller.h"

namespace cushim {

absl::StatusOr<Report> DescribeSettings(const Caller& caller);

}  // namespace cushim
