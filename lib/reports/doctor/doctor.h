// `cushim doctor` and `cushim config`: what this set-up resolves to, why, and what is wrong with
// it.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/compilation_database.h"
#include "lib/cache/cache.h"
#include "lib/finding/report.h"
#include "lib/os/environment.h"
#include "lib/reports/caller.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// With a `build_path`, that build's generated commands are checked as well.
absl::StatusOr<Report> Doctor(const std::string& build_path, const Caller& caller);

absl::StatusOr<Report> DescribeSettings(const Caller& caller);

// The parts of Doctor.
void ExamineInstalls(Resolver& resolver, const std::vector<Step>& steps, Report& report);
void ExamineToolchain(Resolver& resolver, const std::vector<Step>& steps, Report& report);
void ExamineCache(Resolver& resolver, Report& report);
void ExamineSccache(const CompilerCache& cache, const os::Environment& env, Report& report);
void ExamineCaching(const std::vector<Step>& steps, Resolver& resolver, Report& report);
absl::Status ExamineBuild(Resolver& resolver, const std::vector<Step>& steps, Report& report);

}  // namespace cushim
