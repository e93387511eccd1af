// A cached compile with the real tools, and with ccache's settings applied to its command.
#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/cache/cache.h"
#include "lib/cache/cached_compile.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/os/supervisor.h"
#include "lib/util/text.h"

namespace cushim {

// Runs the real compiler. `prefix` is ccache's prefix_command, such as distcc.
using RealCompile =
    absl::FunctionRef<absl::StatusOr<os::Attempt>(const Words& prefix, const Words& command)>;

// Replays the compile from ccache, or else runs `compile` and stores the result if it can.
// `invocation` needs Detail::kFull, and is run in this process's directory.
CacheResult CompileWithCcache(const Invocation& invocation, const CompilerCache& ccache,
                              const os::Environment& env, RealCompile compile,
                              absl::FunctionRef<void(size_t programs)> wait_to_preprocess);

// Says why CompileWithCcache would not cache the compile, as far as that shows without
// preprocessing.
absl::Status TryWithCcache(const Invocation& invocation, const CompilerCache& ccache,
                           const os::Environment& env);

}  // namespace cushim
