// Counts the compiles of a build that will bypass the compiler cache, by the launcher's own
// reasons.
#include "lib/cache/uncached.h"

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
#include "lib/build/route.h"
#include "lib/build/target.h"
#include "lib/cache/cache.h"
#include "lib/cache/with_ccache.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/invocation.h"
#include "lib/finding/report.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The same for compiles that differ only in their files, macros and include directories.
Words ShapeOf(const CompilerCall& call, const Invocation& invocation) {
  constexpr Role kOfOneFile[] = {Role::kOutput, Role::kDepfileName, Role::kDepfileTarget,
                                 Role::kDefine, Role::kIncludeDir,  Role::kSystemDir};
  Words shape = call.launchers;
  shape.push_back(invocation.command[0]);
  for (const Argument& argument : invocation.arguments) {
    if (argument.is_input) {
      shape.emplace_back(Extension(argument.value));
    } else if (!absl::c_linear_search(kOfOneFile, argument.role) ||
               absl::StrContains(argument.value, '$') || absl::StrContains(argument.value, '`')) {
      Append(shape, argument.words);
    }
  }
  return shape;
}

// Why the step bypasses the cache; empty if it is cached, or is no compile.
std::string WhyBypassed(const CompilerCall& call, const Invocation& invocation,
                        const os::Environment& env, Report& report) {
  const Route route = RouteOf(call, env);
  if (!route.CacheInFront().empty()) return "a cache runs in front of cushim";
  const Chain& chain = route.chain;
  // A scan for modules makes no object.
  if (absl::c_any_of(chain.wrappers, [](const Words& wrapper) {
        return absl::StrContains(wrapper[0], "clang-scan-deps");
      }))
    return "";
  if (const std::string wrapper = route.UnknownWrapper(); !wrapper.empty())
    return absl::StrCat("cushim does not know the wrapper ", Basename(wrapper));

  const Settings settings = LoadSettings(chain.settings, chain.env);
  const CompilerCache cache =
      CacheOf(chain.wrappers, invocation, settings, chain.env).value_or(CompilerCache());
  const CacheUse use =
      UseOf(cache, chain.wrappers, invocation, settings, chain.env, /*is_repaired=*/false);
  if (use.kind == CacheUse::Kind::kLeftOut) ExamineSccache(cache, chain.env, report);
  if (!route.reaches_cushim() || settings.disabled) {
    const bool has_own_cache = !cache.added && cache.kind != CompilerCache::Kind::kNone;
    return has_own_cache ? "" : "the command has neither cushim nor a cache";
  }
  if (use.kind != CacheUse::Kind::kOwnKey) return use.reason;
  return ReasonIn(TryWithCcache(invocation, cache, chain.env));
}

}  // namespace

void ExamineCaching(const std::vector<CompilerCall>& calls, Resolver& resolver, Report& report) {
  std::map<Words, std::string> reasons_by_shape;
  std::map<std::string, std::pair<int64_t, Words>> groups;
  for (const CompilerCall& call : calls) {
    const absl::StatusOr<Invocation> invocation =
        ParseAndLocate(call.command, resolver.env(), call.directory, Detail::kFull);
    if (!invocation.ok() || invocation->mode != Mode::kCompile) continue;
    // The compiler cannot be asked about a source that the build has yet to generate.
    const bool can_be_asked = absl::c_all_of(invocation->sources, [&](const std::string& source) {
      return os::Exists(JoinPath(call.directory, source));
    });
    const Words shape = ShapeOf(call, *invocation);
    if (!reasons_by_shape.contains(shape)) {
      if (!can_be_asked) continue;
      reasons_by_shape[shape] = WhyBypassed(call, *invocation, resolver.env(), report);
    }
    const std::string& reason = reasons_by_shape[shape];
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
