// `cushim explain`: why a command fails, or what a log's failures come from.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/command/chain.h"
#include "lib/finding/report.h"
#include "lib/reports/caller.h"

namespace cushim {

// Says what the launcher would do with the command, from dry runs of it.
absl::StatusOr<Report> ExplainChain(Chain given);

// A `file` of "-" is standard input.
absl::StatusOr<Report> ExplainLog(const std::string& file, const Caller& caller);

}  // namespace cushim
