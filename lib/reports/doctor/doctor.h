// `cushim doctor` and `cushim config`: what this set-up resolves to, why, and what is wrong with
// it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/build.h"
#include "lib/build/build_system.h"
#include "lib/build/compilation_database.h"
#include "lib/cache/cache.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/os/environment.h"
#include "lib/reports/caller.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// With a `build_path`, that build's generated commands are checked as well.
absl::StatusOr<Report> Doctor(const std::string& build_path, const Caller& caller);

absl::StatusOr<Report> DescribeSettings(const Caller& caller);

// The parts of Doctor.
std::optional<Finding> LostSetup(const Resolver& resolver);
void ExamineInstalls(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);
void ExamineToolchain(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);
void ExamineCache(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);
void ExamineSccache(const CompilerCache& cache, const os::Environment& env, Report& report);
void ExamineCaching(const std::vector<CompilerCall>& calls, Resolver& resolver, Report& report);
void ExamineBuild(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);

}  // namespace cushim
