// `cushim doctor`: what this set-up resolves to, why, and what is wrong with it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/compilation_database.h"
#include "lib/cache/cache.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/os/environment.h"
#include "lib/reports/caller.h"
#include "lib/resolve/resolver.h"

namespace cushim {

// The generated commands of the build at `build_path` are checked as well. If that is empty, those
// of a CMake or Meson build in the working directory are.
absl::StatusOr<Report> Doctor(const std::string& build_path, const Caller& caller);

// The parts of Doctor follow. `calls` is empty if no build's commands were read.

// The finding for a build that was configured with compiler links or prefixes that are gone.
std::optional<Finding> LostSetup(const Resolver& resolver);

// Which install of each library wins, and which others were passed over.
void ExamineInstalls(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);

// Each nvcc and its host compiler, and whether a small program compiles.
void ExamineToolchain(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);

// The active PyTorch, and the wheels beside it.
void ExamineTorch(Resolver& resolver, Report& report);

// Which cache the compiles go through, and whether it can return a stale object.
void ExamineCache(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);

// The finding for an sccache that can return a stale nvcc object; none for any other cache.
std::optional<Finding> UnsafeSccache(const CompilerCache& cache, const os::Environment& env);

// Which of the build's commands reach cushim, and their conflicts.
void ExamineBuild(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);

// Which compiles will bypass the cache. Its lines go at the end of the report's last section.
void ExamineUncached(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report);

}  // namespace cushim
