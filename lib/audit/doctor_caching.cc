// Counts the compiles of a build that will bypass the compiler cache, by reason.
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/audit/describe.h"
#include "lib/audit/doctor.h"
#include "lib/audit/rehearsal.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/cache/bypass.h"
#include "lib/cache/cache.h"
#include "lib/cache/ccache_config.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/command/shell.h"
#include "lib/os/environment.h"
#include "lib/os/path.h"
#include "lib/os/text.h"
#include "lib/repair/context.h"
#include "lib/report/report.h"
#include "lib/settings/settings.h"

namespace cushim {
namespace {

class CachingSurvey {
 public:
  CachingSurvey(Context& context, Report& report) : context_(context), report_(report) {}

  // Why the step bypasses the cache; empty if it is cached, or is no compile.
  std::string ReasonFor(const Step& step, const Invocation& invocation) {
    if (!CacheInFront(step).empty()) return "a cache runs in front of cushim";
    const Chain chain = ParseChain(Wrap({step.launchers}, step.command), context_.env());
    const Settings settings =
        Settings::Load(chain.settings, chain.env).value_or(context_.settings());
    const CompilerCache cache =
        CacheOf(chain.wrappers, invocation, settings, chain.env).value_or(CompilerCache());
    const bool launched = GoesThroughCushim(step) && !settings.disabled();
    if (cache.added && !launched) return "the command has neither cushim nor a cache";
    if (cache.kind == CompilerCache::Kind::kNone) {
      if (!chain.wrappers.empty())
        return Cat("no cache is added in front of ", os::Basename(chain.wrappers[0][0]));
      return settings.cache() == "off" ? "of cache=off" : "ccache is not installed, or is disabled";
    }
    if (!invocation.is_nvcc()) return "";

    const auto [known, is_new] =
        reasons_of_cache_.try_emplace(Cat(cache.program, ShellJoin(cache.overrides)));
    if (is_new) known->second = ReasonOfCache(cache, chain.env);
    if (!launched || settings.plain_cache()) return "";
    if (!known->second.empty() || cache.kind != CompilerCache::Kind::kCcache) return known->second;
    return ReasonToBypass(invocation, chain.env);
  }

 private:
  std::string ReasonOfCache(const CompilerCache& cache, const os::Environment& env) {
    ExamineSccache(cache, env, report_);
    if (cache.added && !UnsafeSccacheVersion(cache, env).empty())
      return "this sccache can return a stale nvcc object";
    if (cache.kind != CompilerCache::Kind::kCcache) return "";
    const absl::StatusOr<CcacheConfig> config = ReadCcacheConfig(cache, env);
    return config.ok() ? ReasonToBypass(*config) : "ccache does not work";
  }

  Context& context_;
  Report& report_;
  std::map<std::string, std::string> reasons_of_cache_;
};

}  // namespace

void ExamineCaching(const std::vector<Step>& steps, Context& context, Report& report) {
  CachingSurvey survey(context, report);
  std::map<std::string, std::pair<int64_t, Words>> groups;
  for (const Step& step : steps) {
    const absl::StatusOr<Invocation> invocation =
        ParseForRehearsal(step.command, context.env(), step.directory);
    if (!invocation.ok() || invocation->mode != Mode::kCompile) continue;
    const std::string reason = survey.ReasonFor(step, *invocation);
    if (reason.empty()) continue;
    ++groups[reason].first;
    AddOnce(groups[reason].second, TargetOf(*invocation));
  }
  report.lists["uncached"];
  for (const auto& [reason, group] : groups) {
    const auto& [count, targets] = group;
    report.sections.back().lines.push_back(Cat(Count(count, "compile"),
                                               " will bypass the cache, because ", reason, " (",
                                               Some(targets), ")"));
    report.lists["uncached"].push_back(
        {{"reason", reason}, {"compiles", count}, {"targets", targets}});
  }
}

}  // namespace cushim
