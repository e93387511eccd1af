// The part of `doctor` on the compiler cache: which one is used, and whether it is safe.
#include "lib/cache/cache.h"

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/build_system.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/build/route.h"
#include "lib/cache/ccache_config.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/launch/cache_order.h"
#include "lib/os/environment.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kWithoutCache =
    ", so nothing is cached, and every rebuild takes as long as the first build";

// Reports a configuration of ccache that is broken or disabled, or can return a stale object.
void ExamineCcache(const CompilerCache& ccache, const Resolver& resolver, Report& report) {
  const absl::StatusOr<CcacheConfig> config = ReadCcacheConfig(ccache, resolver.env());
  if (!config.ok()) {
    report.findings.push_back(
        {.id = FindingId::kBadCacheProgram,
         .message = absl::StrCat("ccache does not work: ", config.status().message()),
         .fix = "correct that setting"});
    return;
  }
  if (config->Get("disable") == "true")
    report.hints.push_back(
        absl::StrCat("ccache is disabled in ", config->values.at("disable").origin, kWithoutCache));
  const bool runs_cushim = absl::StrContains(config->Get("prefix_command"), "cushim") ||
                           absl::StrContains(config->Get("prefix_command_cpp"), "cushim");
  if (runs_cushim) AddOnce(report.findings, CacheInFrontFinding("ccache"));
  Append(report.findings, StaleObjectRisks(*config));
  if (resolver.settings().plain_cache) {
    report.findings.push_back(
        {.id = FindingId::kStaleCacheRisk,
         .message = "with cache_mode=plain, ccache can return a stale nvcc object",
         .evidence =
             {"it does not notice an edit to host-only code, or a change of NVCC_APPEND_FLAGS"},
         .fix = "set cache_mode=safe"});
  }
}

struct CacheChain {
  Words programs;  // Those that a compile goes through, as {"cushim", "ccache", "compiler"}.
  bool is_nvcc_behind_plain_ccache = false;
};

// The programs that the call goes through; empty for a call that is no compile.
std::optional<CacheChain> ChainOf(const CompilerCall& call, const os::Environment& env) {
  const absl::StatusOr<Invocation> invocation = ParseInvocation(call.command, env, call.directory);
  if (!invocation.ok() || invocation->mode != Mode::kCompile) return std::nullopt;
  const Route route = RouteOf(call, env);
  const Chain& chain = route.chain;
  const CompilerCache cache =
      CacheOf(chain.wrappers, *invocation, LoadSettings(chain.settings, chain.env), chain.env)
          .value_or(CompilerCache());
  if (const std::string front = route.CacheInFront(); !front.empty())
    return CacheChain{.programs = {front, "cushim", "compiler"}};

  const bool has_cushim = route.reaches_cushim();
  // A cache that cushim would add is not there if the call bypasses cushim.
  const bool has_cache = !cache.program.empty() && (has_cushim || !cache.added);
  const bool has_own_ccache = !cache.added && cache.kind == CompilerCache::Kind::kCcache;
  CacheChain result;
  if (has_cushim) result.programs.emplace_back("cushim");
  if (has_cache) result.programs.push_back(cache.program);
  result.programs.emplace_back("compiler");
  result.is_nvcc_behind_plain_ccache = !has_cushim && has_own_ccache && invocation->is_nvcc();
  return result;
}

struct BuildChains {
  std::map<Words, size_t> compiles;  // How many go through each chain of programs.
  bool has_nvcc_behind_plain_ccache = false;
};

BuildChains ChainsOf(const std::vector<CompilerCall>& calls, const Resolver& resolver) {
  BuildChains chains;
  if (!IsGeneratedBuild(resolver.build())) return chains;
  for (const CompilerCall& call : calls) {
    const std::optional<CacheChain> chain = ChainOf(call, resolver.env());
    if (!chain) continue;
    ++chains.compiles[chain->programs];
    if (chain->is_nvcc_behind_plain_ccache) chains.has_nvcc_behind_plain_ccache = true;
  }
  return chains;
}

// The chain of most of the build's compiles, or else the one that the `configured` cache gives.
Words UsualChain(const BuildChains& chains, const CompilerCache& configured) {
  Words usual = {"cushim", configured.program, "compiler"};
  std::erase(usual, "");
  size_t most = 0;
  for (const auto& [programs, count] : chains.compiles) {
    if (count <= most) continue;
    usual = programs;
    most = count;
  }
  return usual;
}

Report::Section CacheSection(const BuildChains& chains, const CompilerCache& configured) {
  Report::Section section = {"Cache"};
  for (const auto& [programs, count] : chains.compiles) {
    section.lines.push_back(
        absl::StrCat(absl::StrJoin(programs, " -> "), " (", Count(count, "compile"), ")"));
  }
  if (chains.compiles.empty()) {
    std::string line = absl::StrJoin(UsualChain(chains, configured), " -> ");
    if (!configured.added) line += " (no cache is added)";
    section.lines.push_back(std::move(line));
  }
  return section;
}

Finding NvccBehindPlainCcache(const Build& build) {
  return {.id = FindingId::kStaleCacheRisk,
          .message = "the build runs nvcc behind plain ccache, which can return a stale object",
          .evidence = {"it does not notice an edit to host-only code"},
          .fix = BuildSystem::Of(build).HowToAddCushim(build)};
}

}  // namespace

std::optional<Finding> UnsafeSccache(const CompilerCache& cache, const os::Environment& env) {
  const std::string version = UnsafeSccacheVersion(cache, env);
  if (version.empty()) return std::nullopt;
  return Finding{
      .id = FindingId::kStaleCacheRisk,
      .message = absl::StrCat("sccache ", version, " can return a stale nvcc object"),
      .evidence = {absl::StrCat(cache.program, " does not notice an edit to host-only code")},
      .fix = "upgrade to sccache 0.9.1 or later, or use ccache"};
}

void ExamineCache(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report) {
  const os::Environment& env = resolver.env();
  const absl::StatusOr<CompilerCache> configured = ConfiguredCache(resolver.settings(), env);
  if (!configured.ok()) {
    report.findings.push_back({.id = FindingId::kBadCacheProgram,
                               .severity = Severity::kError,
                               .message = std::string(configured.status().message()),
                               .fix = "install it, or set cache to auto or off"});
  }
  const CompilerCache cache = configured.value_or(CompilerCache());
  const BuildChains chains = ChainsOf(calls, resolver);
  const Words usual = UsualChain(chains, cache);
  report.sections.push_back(CacheSection(chains, cache));
  report.objects["cache"] = {{"program", cache.program}, {"chain", usual}};
  if (chains.has_nvcc_behind_plain_ccache)
    AddOnce(report.findings, NvccBehindPlainCcache(resolver.build()));
  if (const std::optional<Finding> unsafe = UnsafeSccache(cache, env))
    AddOnce(report.findings, *unsafe);

  // A build may call ccache itself, whatever cushim adds.
  std::string ccache = cache.program;
  if (cache.kind != CompilerCache::Kind::kCcache) ccache = env.FindProgram("ccache");
  if (!ccache.empty()) {
    ExamineCcache({.program = ccache}, resolver, report);
    return;
  }
  const bool has_cushim_and_cache = usual.size() >= 3;  // The compiler is the third.
  if (resolver.settings().cache() == "auto" && !has_cushim_and_cache)
    report.hints.push_back(
        absl::StrCat("there is no ccache on PATH", kWithoutCache, "; install ccache"));
}

}  // namespace cushim
