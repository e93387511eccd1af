// `cushim check`: which install a built file will load, and whether that is the right one.
#pragma once

#include "absl/status/statusor.h"
#include "lib/finding/report.h"
#include "lib/reports/caller.h"
#include "lib/util/text.h"

namespace cushim {

// Each of the `files` is a program, a shared library or a wheel.
absl::StatusOr<Report> Check(const Words& files, const Caller& caller);

}  // namespace cushim
