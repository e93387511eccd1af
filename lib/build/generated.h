// The commands that a CMake build will really run, from its generated files. CMakeCache.txt and
// compile_commands.json can both be wrong about launchers, and neither has the links.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The CMakeFiles/T.dir of each target.
absl::StatusOr<Words> TargetDirectories(const Build& build);

// Every call of a known compiler, under Ninja or Makefiles, FindCUDA's among them.
absl::StatusOr<std::vector<CompilerCall>> GeneratedCalls(const Build& build,
                                                         const os::Environment& env);

// Every compile, as a compilation database would have it, and those of FindCUDA, which none has.
absl::StatusOr<BuildCommands> GeneratedCompiles(const Build& build, const os::Environment& env);

// The nvcc compiles that `database` lacks: FindCUDA's, and the project's own custom commands.
absl::StatusOr<BuildCommands> CustomCompiles(const Build& build, const BuildCommands& database,
                                             const os::Environment& env);

}  // namespace cushim
