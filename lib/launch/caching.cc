#include "lib/launch/caching.h"

#include "lib/build/generated.h"
#include "lib/os/files.h"
#include "lib/os/path.h"
#include "lib/os/process.h"

namespace cushim {
namespace {

// ccache sets this for whatever it runs.
constexpr std::string_view kDisable = "CCACHE_DISABLE";

}  // namespace

absl::StatusOr<std::string> CacheToAdd(const Chain& chain, const Invocation& invocation,
                                       const Settings& settings) {
  const std::string& cache = settings.cache();

  // In front of distcc a cache would take distcc for the compiler, and miss a compiler upgrade.
  if (cache == "off" || invocation.mode != Mode::kCompile || invocation.reads_stdin ||
      !chain.wrappers.empty()) {
    return "";
  }
  // A disabled ccache is of no use, and one that ran cushim as its prefix would do so again.
  const bool automatic = cache == "auto";
  if (chain.env.IsSet(kDisable) && (automatic || os::Basename(cache) == "ccache")) return "";
  const Words paths = automatic ? Words{"ccache"} : PathsIn(cache, chain.env.Get("HOME"));
  std::string program = paths.empty() ? "" : chain.env.FindProgram(paths[0]);
  if (!program.empty()) return invocation.compiler.traits().is_cached ? "" : program;
  if (automatic) return "";
  return absl::NotFoundError(
      Cat(settings.Get("cache").origin, ": there is no program \"", cache, "\""));
}

bool IsInsideCache(const os::Environment& env) {
  return env.IsSet(kDisable) && IsCache(os::ParentName());
}

std::optional<Finding> CheckCacheOrder(Context& context) {
  if (!context.env().IsSet(kDisable)) return std::nullopt;
  if (IsInsideCache(context.env())) return CacheInFrontFinding("ccache");
  // When ccache gives up on a command it becomes that command, and leaves no other trace.
  const BuildDirectory& build = context.build();
  if (!build.is_cmake ||
      !context.state().FirstTime({"cache order", os::Stamp(build.cache_file())})) {
    return std::nullopt;
  }
  for (const Step& step : GeneratedSteps(build, context.env()).value_or(std::vector<Step>())) {
    if (const std::string cache = CacheInFront(step); !cache.empty()) {
      return CacheInFrontFinding(cache);
    }
  }
  return std::nullopt;
}

Finding CacheInFrontFinding(std::string_view cache) {
  return {.id = "cache-in-front",
          .message = Cat(
              cache, " runs in front of cushim, so it caches nothing, or returns stale objects"),
          .evidence = {"a project's RULE_LAUNCH_COMPILE comes before any launcher; so does "
                       "CCACHE_PREFIX=cushim"},
          .fix =
              "put cushim first: configure with -DCMAKE_PROJECT_TOP_LEVEL_INCLUDES=\"$(cushim "
              "cmake-hook)\""};
}

}  // namespace cushim
