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
  const absl::string_view name = Basename(program);
  if (program.empty()) return {};
  return {name == "ccache" ? kCcache : (name == "sccache" ? kSccache : kOther), program};
}

// torch puts ccache in front of an extension's compilers by itself. That is not the user's choice
// of ccache's key, which would miss in each of pip's and uv's new directories.
bool IsAddedByTorch(const Invocation& invocation, const os::Environment& env) {
  return env.IsSet(kExportedVariable) &&
         absl::c_any_of(invocation.command, [](const std::string& word) {
           return word.starts_with("-DTORCH_EXTENSION_NAME=");
         });
}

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
  const bool automatic = name == "auto";
  // A disabled ccache is of no use, and one that ran cushim as its prefix would do so again.
  if (name == "off" || (env.IsSet(kCcacheDisable) && (automatic || Basename(name) == "ccache"))) {
    return CompilerCache();
  }
  const Words paths = automatic ? Words{"ccache"} : PathsIn(name, env.Get("HOME"));
  const std::string program = paths.empty() ? "" : env.FindProgram(paths[0]);
  if (program.empty() && automatic) return CompilerCache();
  if (program.empty()) {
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
  if (const std::string& name = invocation.compiler.traits().cache; !name.empty()) {
    return CacheAt(RealProgram(env.FindProgram(name), env));
  }
  // In front of distcc a cache would take distcc for the compiler, and miss a compiler upgrade.
  const bool has_room =
      wrappers.empty() || (wrappers.size() == 1 && IsCoCompile(wrappers[0]) &&
                           absl::c_none_of(wrappers[0], [](const std::string& word) {
                             return absl::StartsWith(word, "--launcher=");
                           }));
  if (!has_room || IsProbe(invocation)) return CompilerCache();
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
  const bool needs_own_key = cache.added || IsAddedByTorch(invocation, env) || is_repaired ||
                             invocation.is_nvcc() || invocation.compiler.is_mpi;
  const bool is_ccache = cache.kind == CompilerCache::Kind::kCcache;
  if (is_ccache && env.IsSet(kCcacheDisable)) return {kNone, "CCACHE_DISABLE is set"};
  return {is_ccache && needs_own_key ? kOwnKey : kAsItIs};
}

std::string UnsafeSccacheVersion(const CompilerCache& cache, const os::Environment& env) {
  if (cache.kind != CompilerCache::Kind::kSccache) return "";
  const std::string answer = AskOnce(cache.program, "--version", env);
  const absl::string_view version =
      absl::StripAsciiWhitespace(absl::string_view(answer).substr(answer.find(' ') + 1));
  // From 0.9.1 it caches each of nvcc's steps on its own.
  const bool is_old = absl::StartsWith(version, "0.") &&
                      (LeadingNumber(version.substr(2)) < 9 || version == "0.9.0");
  return is_old ? std::string(version) : "";
}

}  // namespace cushim
