// Who asks for a report, and how the build that it is about changes their settings.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "lib/build/build.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {

struct Caller {
  Words settings;  // "key=value"
  os::Environment env;
};

// Resolves as the build's own commands would. A setting that the caller gives beats one that the
// build pins. Fails on a bad setting.
absl::StatusOr<Resolver> OpenResolver(const Caller& caller, Build build);

// The build that the directory `path` belongs to, as for OpenBuild; an empty `path` means the
// working directory. Fails if a given `path` is no directory, or its build has a damaged
// CMakeCache.txt.
absl::StatusOr<Build> BuildAt(const std::string& path);

}  // namespace cushim
