// The end of an audit: how much was judged, and what it takes to judge the rest.
#pragma once

#include <vector>

#include "lib/finding/report.h"
#include "lib/reports/audit/database.h"
#include "lib/reports/audit/survey.h"

namespace cushim {

// Adds the hints, the JSON members and the conclusion. The report must have all its findings.
void SummarizeAudit(const Database& database, const std::vector<Verdict>& verdicts, Report& report);

}  // namespace cushim
