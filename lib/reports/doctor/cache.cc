#include "lib/cache/cache.h"

#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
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
  if (absl::StrContains(config->Get("prefix_command"), "cushim") ||
      absl::StrContains(config->Get("prefix_command_cpp"), "cushim")) {
    AddOnce(report.findings, CacheInFrontFinding("ccache"));
  }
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

// The programs that a compile goes through; empty for any other step.
Words ChainOf(const CompilerCall& call, const Resolver& resolver, Report& report) {
  const absl::StatusOr<Invocation> invocation =
      ParseInvocation(call.command, resolver.env(), call.directory);
  if (!invocation.ok() || invocation->mode != Mode::kCompile) return {};
  const Route route = RouteOf(call, resolver.env());
  const Chain& chain = route.chain;
  const CompilerCache cache =
      CacheOf(chain.wrappers, *invocation, LoadSettings(chain.settings, chain.env), chain.env)
          .value_or(CompilerCache());
  const bool has_cushim = route.reaches_cushim();
  if (const std::string front = route.CacheInFront(); !front.empty())
    return {front, "cushim", "compiler"};
  Words programs = {has_cushim ? "cushim" : "", has_cushim || !cache.added ? cache.program : "",
                    "compiler"};
  std::erase(programs, "");
  if (!has_cushim && !cache.added && cache.kind == CompilerCache::Kind::kCcache &&
      invocation->is_nvcc()) {
    AddOnce(report.findings,
            {.id = FindingId::kStaleCacheRisk,
             .message = "the build runs nvcc behind plain ccache, which can return a stale object",
             .evidence = {"it does not notice an edit to host-only code"},
             .fix = BuildSystem::Of(resolver.build()).HowToAddCushim(resolver.build())});
  }
  return programs;
}

}  // namespace

void ExamineSccache(const CompilerCache& cache, const os::Environment& env, Report& report) {
  const std::string version = UnsafeSccacheVersion(cache, env);
  if (version.empty()) return;
  AddOnce(report.findings,
          {.id = FindingId::kStaleCacheRisk,
           .message = absl::StrCat("sccache ", version, " can return a stale nvcc object"),
           .evidence = {absl::StrCat(cache.program, " does not notice an edit to host-only code")},
           .fix = "upgrade to sccache 0.9.1 or later, or use ccache"});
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
  Words chain = {"cushim", cache.program, "compiler"};
  std::erase(chain, "");
  Report::Section section = {"Cache"};
  std::map<Words, size_t> chains;
  for (const CompilerCall& call :
       IsGeneratedBuild(resolver.build()) ? calls : std::vector<CompilerCall>()) {
    if (const Words own = ChainOf(call, resolver, report); !own.empty()) ++chains[own];
  }
  size_t most = 0;
  for (const auto& [own, count] : chains) {
    section.lines.push_back(
        absl::StrCat(absl::StrJoin(own, " -> "), " (", Count(count, "compile"), ")"));
    if (count > most) std::tie(chain, most) = std::tie(own, count);
  }
  if (chains.empty())
    section.lines = {
        absl::StrCat(absl::StrJoin(chain, " -> "), cache.added ? "" : " (no cache is added)")};
  report.sections.push_back(std::move(section));
  report.objects["cache"] = {{"program", cache.program}, {"chain", chain}};

  ExamineSccache(cache, env, report);
  // A build may call ccache itself, whatever cushim adds.
  const std::string ccache =
      cache.kind == CompilerCache::Kind::kCcache ? cache.program : env.FindProgram("ccache");
  if (!ccache.empty()) ExamineCcache({.program = ccache}, resolver, report);
  if (ccache.empty() && resolver.settings().cache() == "auto" && chain.size() < 3)
    report.hints.push_back(
        absl::StrCat("there is no ccache on PATH", kWithoutCache, "; install ccache"));
}

}  // namespace cushim
