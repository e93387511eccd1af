#include "lib/launch/cache_order.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/build/route.h"
#include "lib/command/ask.h"
#include "lib/command/parents.h"
#include "lib/finding/id.h"
#include "lib/os/files.h"

namespace cushim {

bool IsInsideCache(const os::Environment& env) {
  return env.IsSet(kCcacheDisable) && IsChildOfCache();
}

std::optional<Finding> CheckCacheOrder(const Resolver& resolver, BuildState& state) {
  if (!resolver.env().IsSet(kCcacheDisable)) return std::nullopt;
  if (IsInsideCache(resolver.env())) return CacheInFrontFinding("ccache");
  // When ccache cannot cache a command, it runs the command by `exec`, and so is no parent any
  // more. The only trace is CCACHE_DISABLE, which users set too. The build files show whether
  // ccache is in front, and are read once after each configure step.
  const Build& build = resolver.build();
  if (!build.is_cmake) return std::nullopt;
  const bool is_first_look = state.MarkPrinted({"cache order", os::Stamp(build.cache_file())});
  if (!is_first_look) return std::nullopt;
  const absl::StatusOr<std::vector<CompilerCall>> calls = GeneratedCalls(build, resolver.env());
  if (!calls.ok()) return std::nullopt;
  for (const CompilerCall& call : *calls) {
    const std::string cache = RouteOf(call, resolver.env()).CacheInFront();
    if (!cache.empty()) return CacheInFrontFinding(cache);
  }
  return std::nullopt;
}

Finding CacheInFrontFinding(absl::string_view cache) {
  return {.id = FindingId::kCacheInFront,
          .message = absl::StrCat(
              cache, " runs in front of cushim, so it caches nothing, or returns stale objects"),
          .evidence = {"a project's RULE_LAUNCH_COMPILE comes before any launcher; so does "
                       "CCACHE_PREFIX=cushim"},
          .fix =
              "put cushim first: configure with -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=\"$(cushim "
              "cmake-hook)\""};
}

}  // namespace cushim
