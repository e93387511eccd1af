// Counts the compiles of a build that will bypass the compiler cache, by reason.
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/cache/bypass.h"
#include "lib/cache/cache.h"
#include "lib/cache/ccache_config.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/finding/report.h"
#include "lib/launch/aliases.h"
#include "lib/os/environment.h"
#include "lib/repair/dry_runner.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/path.h"
#include "lib/util/shell.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

class CachingSurvey {
 public:
  CachingSurvey(Resolver& resolver, Report& report) : resolver_(resolver), report_(report) {}

  // Why the step bypasses the cache; empty if it is cached, or is no compile.
  std::string ReasonFor(const Step& step, const Invocation& invocation) {
    if (!CacheInFront(step).empty()) return "a cache runs in front of cushim";
    Chain chain = ParseChain(Wrap({step.launchers}, step.command), resolver_.env());
    ExpandAliases(chain);
    // A scan for modules makes no object.
    if (absl::c_any_of(chain.wrappers, [](const Words& wrapper) {
          return absl::StrContains(wrapper[0], "clang-scan-deps");
        }))
      return "";
    if (GoesThroughCushim(step) && !chain.command.empty() && !IdentifyCompiler(chain.command[0]))
      return absl::StrCat("cushim does not know the wrapper ", Basename(chain.command[0]));
    const Settings settings = LoadSettings(chain.settings, chain.env);
    const CompilerCache cache =
        CacheOf(chain.wrappers, invocation, settings, chain.env).value_or(CompilerCache());
    const bool launched = GoesThroughCushim(step) && !settings.disabled;
    if (cache.added && !launched) return "the command has neither cushim nor a cache";
    if (cache.kind == CompilerCache::Kind::kNone) {
      if (!chain.wrappers.empty())
        return absl::StrCat("no cache is added in front of ", Basename(chain.wrappers[0][0]));
      return settings.cache() == "off" ? "of cache=off" : "ccache is not installed, or is disabled";
    }
    if (!invocation.is_nvcc()) return "";

    const auto [known, is_new] =
        reasons_of_cache_.try_emplace(absl::StrCat(cache.program, ShellJoin(cache.overrides)));
    if (is_new) known->second = ReasonOfCache(cache, chain.env);
    if (!launched || settings.plain_cache) return "";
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

  Resolver& resolver_;
  Report& report_;
  std::map<std::string, std::string> reasons_of_cache_;
};

}  // namespace

void ExamineCaching(const std::vector<Step>& steps, Resolver& resolver, Report& report) {
  CachingSurvey survey(resolver, report);
  std::map<std::string, std::pair<int64_t, Words>> groups;
  for (const Step& step : steps) {
    // Only an nvcc compile can bypass the cache for one of its arguments.
    const bool is_nvcc =
        IdentifyCompiler(step.command[0]).value_or(Compiler()).dialect == Dialect::kNvcc;
    const Detail detail = is_nvcc ? Detail::kFull : Detail::kUsual;
    const absl::StatusOr<Invocation> invocation =
        ParseAndLocate(step.command, resolver.env(), step.directory, detail);
    if (!invocation.ok() || invocation->mode != Mode::kCompile) continue;
    const std::string reason = survey.ReasonFor(step, *invocation);
    if (reason.empty()) continue;
    ++groups[reason].first;
    AddOnce(groups[reason].second, TargetOrOutputOf(*invocation));
  }
  report.lists["uncached"];
  for (const auto& [reason, group] : groups) {
    const auto& [count, targets] = group;
    report.sections.back().lines.push_back(absl::StrCat(Count(count, "compile"),
                                                        " will bypass the cache, because ", reason,
                                                        " (", ListSome(targets), ")"));
    report.lists["uncached"].push_back(
        {{"reason", reason}, {"compiles", count}, {"targets", targets}});
  }
}

}  // namespace cushim
