// Counts the compiles of a build that will bypass the compiler cache, by the launcher's own
// reasons.
#include "lib/cache/uncached.h"

#include <cstdint>
#include <map>
#include <optional>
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
#include "lib/finding/finding.h"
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

// The command without its files, macros and include directories. Compiles with the same shape are
// taken to be cached alike, so only one of them is examined. An argument with "$" or "`" stays in
// the shape.
Words ShapeOf(const CompilerCall& call, const Invocation& invocation) {
  constexpr Role kOfOneFile[] = {Role::kOutput, Role::kDepfileName, Role::kDepfileTarget,
                                 Role::kDefine, Role::kIncludeDir,  Role::kSystemDir};
  Words shape = call.launchers;
  shape.push_back(invocation.command[0]);
  for (const Argument& argument : invocation.arguments) {
    if (argument.is_input) {
      shape.emplace_back(Extension(argument.value));
      continue;
    }
    const bool is_of_one_file = absl::c_linear_search(kOfOneFile, argument.role);
    const bool has_shell_syntax = argument.value.find_first_of("$`") != std::string::npos;
    if (!is_of_one_file || has_shell_syntax) Append(shape, argument.words);
  }
  return shape;
}

struct Bypass {
  std::string reason;  // Empty if the compile is cached, or makes no object.
  std::optional<Finding> unsafe_sccache;
};

bool IsModuleScan(const Words& wrapper) { return absl::StrContains(wrapper[0], "clang-scan-deps"); }

// Makes the launcher's decision about the cache for one compile, without compiling.
Bypass WhyBypassed(const CompilerCall& call, const Invocation& invocation,
                   const os::Environment& env) {
  const Route route = RouteOf(call, env);
  if (!route.CacheInFront().empty()) return {"a cache runs in front of cushim"};
  const Chain& chain = route.chain;
  // A scan for modules makes no object.
  if (absl::c_any_of(chain.wrappers, IsModuleScan)) return {};
  if (const std::string wrapper = route.UnknownWrapper(); !wrapper.empty())
    return {absl::StrCat("cushim does not know the wrapper ", Basename(wrapper))};

  const Settings settings = LoadSettings(chain.settings, chain.env);
  const CompilerCache cache =
      CacheOf(chain.wrappers, invocation, settings, chain.env).value_or(CompilerCache());
  const CacheUse use =
      UseOf(cache, chain.wrappers, invocation, settings, chain.env, /*is_repaired=*/false);
  Bypass bypass;
  if (use.kind == CacheUse::Kind::kLeftOut) bypass.unsafe_sccache = UnsafeSccache(cache, chain.env);
  if (!route.reaches_cushim() || settings.disabled) {
    const bool has_own_cache = !cache.added && cache.kind != CompilerCache::Kind::kNone;
    if (!has_own_cache) bypass.reason = "the command has neither cushim nor a cache";
  } else if (use.kind == CacheUse::Kind::kOwnKey) {
    bypass.reason = ReasonIn(TryWithCcache(invocation, cache, chain.env));
  } else {
    bypass.reason = use.reason;
  }
  return bypass;
}

struct UncachedGroup {
  int64_t compiles = 0;
  Words targets;
};

}  // namespace

void ExamineUncached(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report) {
  std::map<Words, Bypass> by_shape;
  std::map<std::string, UncachedGroup> by_reason;
  for (const CompilerCall& call : calls) {
    const absl::StatusOr<Invocation> invocation =
        ParseAndLocate(call.command, resolver.env(), call.directory, Detail::kFull);
    if (!invocation.ok() || invocation->mode != Mode::kCompile) continue;
    const Words shape = ShapeOf(call, *invocation);
    if (!by_shape.contains(shape)) {
      // The compiler cannot be asked about a source that the build has yet to generate.
      const bool has_sources = absl::c_all_of(invocation->sources, [&](const std::string& source) {
        return os::Exists(JoinPath(call.directory, source));
      });
      if (!has_sources) continue;
      by_shape[shape] = WhyBypassed(call, *invocation, resolver.env());
    }
    const Bypass& bypass = by_shape[shape];
    if (bypass.unsafe_sccache) AddOnce(report.findings, *bypass.unsafe_sccache);
    if (bypass.reason.empty()) continue;
    UncachedGroup& group = by_reason[bypass.reason];
    ++group.compiles;
    AddOnce(group.targets, TargetOrOutputOf(*invocation));
  }
  std::vector<Fields>& uncached = report.lists["uncached"];
  for (const auto& [reason, group] : by_reason) {
    report.sections.back().lines.push_back(absl::StrCat(Count(group.compiles, "compile"),
                                                        " will bypass the cache, because ", reason,
                                                        " (", ListSome(group.targets), ")"));
    uncached.push_back(
        {{"reason", reason}, {"compiles", group.compiles}, {"targets", group.targets}});
  }
}

}  // namespace cushim
