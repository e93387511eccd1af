#include "lib/cache/cache.h"

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/command/ask.h"
#include "lib/command/chain.h"
#include "lib/command/compiler_link.h"
#include "lib/command/purpose.h"
#include "lib/locate/naming.h"
#include "lib/locate/run_variables.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

CompilerCache CacheAt(const std::string& program) {
  using enum CompilerCache::Kind;
  if (program.empty()) return {};
  if (Basename(program) == "ccache") return {kCcache, program};
  if (Basename(program) == "sccache") return {kSccache, program};
  return {kOther, program};
}

bool HasWordStarting(const Words& words, const char* start) {
  return absl::c_any_of(words, [&](const std::string& word) { return word.starts_with(start); });
}

// Whether this is a compile of a PyTorch extension under `run`. torch puts ccache in front of those
// by itself, so the user has not chosen ccache's own key. That key would miss in each of pip's and
// uv's new directories.
bool IsAddedByTorch(const Invocation& invocation, const os::Environment& env) {
  return env.IsSet(kRunMarkVariable) &&
         HasWordStarting(invocation.command, "-DTORCH_EXTENSION_NAME=");
}

// Whether cushim may add a cache to a command that has these wrappers. In front of distcc, a cache
// would take distcc for the compiler, and miss a compiler upgrade. CMake's wrapper for checkers
// takes one --launcher, which can be the cache unless it is given already.
bool HasRoomForCache(const std::vector<Words>& wrappers) {
  if (wrappers.empty()) return true;
  return wrappers.size() == 1 && IsCoCompile(wrappers[0]) &&
         !HasWordStarting(wrappers[0], "--launcher=");
}

// The reason why CacheOf has given no cache, worded as uncached.h says.
std::string WhyNoCache(const std::vector<Words>& wrappers, const Invocation& invocation,
                       const Settings& settings, const os::Environment& env) {
  if (invocation.links()) return "the command compiles and links in one step";
  if (invocation.mode != Mode::kCompile) return "the command only preprocesses";
  if (invocation.reads_stdin) return "the source comes from standard input";
  if (IsProbe(invocation)) return "it is a check of a configure step";
  if (settings.cache() == "off") return "the setting is cache=off";
  if (!wrappers.empty() && !IsCoCompile(wrappers[0]))
    return absl::StrCat("no cache is added in front of ", Basename(wrappers[0][0]));
  if (env.IsSet(kCcacheDisable)) return "CCACHE_DISABLE is set";
  if (!wrappers.empty() && !env.FindProgram("ccache").empty())
    return "CMake runs the compiler behind a checker and another launcher";
  return "there is no ccache on PATH";
}

}  // namespace

absl::StatusOr<CompilerCache> ConfiguredCache(const Settings& settings,
                                              const os::Environment& env) {
  const std::string& name = settings.cache();
  if (name == "off") return CompilerCache();
  const bool automatic = name == "auto";
  const bool wants_ccache = automatic || Basename(name) == "ccache";
  // CCACHE_DISABLE comes from the user, and then ccache would cache nothing. Or it comes from a
  // ccache that has run cushim as its CCACHE_PREFIX, and then a second ccache would run cushim
  // again.
  if (wants_ccache && env.IsSet(kCcacheDisable)) return CompilerCache();
  const Words paths = automatic ? Words{"ccache"} : PathsIn(name, env.Get("HOME"));
  std::string program;
  if (!paths.empty()) program = env.FindProgram(paths[0]);
  if (program.empty()) {
    if (automatic) return CompilerCache();
    return absl::NotFoundError(
        absl::StrCat(settings.Get("cache").origin.Text(), ": there is no program \"", name, "\""));
  }
  CompilerCache cache = CacheAt(RealProgram(program, env));
  cache.added = true;
  return cache;
}

absl::StatusOr<CompilerCache> CacheOf(const std::vector<Words>& wrappers,
                                      const Invocation& invocation, const Settings& settings,
                                      const os::Environment& env) {
  if (invocation.mode != Mode::kCompile || invocation.reads_stdin) return CompilerCache();
  for (const Words& wrapper : wrappers) {
    if (!IsCache(wrapper[0])) continue;
    CompilerCache cache = CacheAt(env.FindProgram(wrapper[0]));
    cache.overrides.assign(wrapper.begin() + 1, wrapper.end());
    return cache;
  }
  const std::string& behind_compiler = invocation.compiler.traits().cache;
  if (!behind_compiler.empty()) return CacheAt(RealProgram(env.FindProgram(behind_compiler), env));
  if (!HasRoomForCache(wrappers) || IsProbe(invocation)) return CompilerCache();
  return ConfiguredCache(settings, env);
}

CacheUse UseOf(const CompilerCache& cache, const std::vector<Words>& wrappers,
               const Invocation& invocation, const Settings& settings, const os::Environment& env,
               bool is_repaired) {
  using enum CacheUse::Kind;
  if (cache.kind == CompilerCache::Kind::kNone)
    return {kNone, WhyNoCache(wrappers, invocation, settings, env)};
  if (settings.plain_cache) return {kAsItIs};
  if (invocation.is_nvcc() && !UnsafeSccacheVersion(cache, env).empty())
    return {kLeftOut, "this sccache can return a stale nvcc object"};
  if (cache.kind != CompilerCache::Kind::kCcache) return {kAsItIs};
  if (env.IsSet(kCcacheDisable)) return {kNone, "CCACHE_DISABLE is set"};
  // Only a plain gcc or clang command behind the user's own ccache keeps ccache's key. That key
  // covers just one of nvcc's passes, ignores variables such as OMPI_CXX that choose an MPI
  // wrapper's compiler, and misses a header that appears in an earlier directory.
  const bool needs_own_key = cache.added || IsAddedByTorch(invocation, env) || is_repaired ||
                             invocation.is_nvcc() || invocation.compiler.is_mpi;
  return {needs_own_key ? kOwnKey : kAsItIs};
}

std::string UnsafeSccacheVersion(const CompilerCache& cache, const os::Environment& env) {
  if (cache.kind != CompilerCache::Kind::kSccache) return "";
  // The answer is "sccache 0.4.2".
  const std::string answer = AskOnce(cache.program, "--version", env);
  const absl::string_view version =
      absl::StripAsciiWhitespace(absl::string_view(answer).substr(answer.find(' ') + 1));
  // From 0.9.1, sccache caches each of nvcc's steps on its own.
  const bool is_old = absl::StartsWith(version, "0.") &&
                      (LeadingNumber(version.substr(2)) < 9 || version == "0.9.0");
  if (!is_old) return "";
  return std::string(version);
}

}  // namespace cushim
