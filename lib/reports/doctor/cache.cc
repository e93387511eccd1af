#include "lib/cache/cache.h"

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/cache/bypass.h"
#include "lib/cache/ccache_config.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/launch/cache_order.h"
#include "lib/os/environment.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

void ExamineCcache(const CompilerCache& ccache, const Resolver& resolver, Report& report) {
  const absl::StatusOr<CcacheConfig> config = ReadCcacheConfig(ccache, resolver.env());
  if (!config.ok()) {
    report.findings.push_back(
        {.id = FindingId::kBadCacheProgram,
         .message = absl::StrCat("ccache does not work: ", config.status().message()),
         .fix = "correct that setting"});
    return;
  }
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
  } else if (const std::string reason = ReasonToBypass(*config); !reason.empty()) {
    report.hints.push_back(absl::StrCat("nvcc compiles are not cached, because ", reason));
  }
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

void ExamineCache(Resolver& resolver, Report& report) {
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
  report.sections.push_back(
      {"Cache",
       {absl::StrCat(absl::StrJoin(chain, " -> "), cache.added ? "" : " (no cache is added)")}});
  report.objects["cache"] = {{"program", cache.program}, {"chain", chain}};

  ExamineSccache(cache, env, report);
  // A build may call ccache itself, whatever cushim adds.
  const std::string ccache =
      cache.kind == CompilerCache::Kind::kCcache ? cache.program : env.FindProgram("ccache");
  if (!ccache.empty()) ExamineCcache({.program = ccache}, resolver, report);
}

}  // namespace cushim
