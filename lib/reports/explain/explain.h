// `cushim explain`: why a command fails, or what a log's failures come from.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/command/chain.h"
#include "lib/finding/report.h"
#include "lib/reports/caller.h"

namespace cushim {

absl::StatusOr<Report> ExplainChain(Chain given);

// "-" is standard input.
absl::StatusOr<Report> ExplainLog(const std::string& file, const Caller& caller);

}  // namespace cushim
