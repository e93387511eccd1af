#include "lib/build/build.h"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/launch/aliases.h"
#include "lib/launch/cache_order.h"
#include "lib/repair/dry_runner.h"
#include "lib/repair/view_store.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/setup/hook.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr absl::string_view kUnknownWrapper = "cushim does not know the wrapper ";
constexpr absl::string_view kCustomCommand = "the project runs nvcc in a custom command";

std::string WhyNoLauncher(const Step& step, const Invocation& invocation, const Build& build) {
  if (invocation.links()) return "no launcher";
  const bool has_variable = absl::c_any_of(build.cache(), [&](const auto& entry) {
    const bool fits = (entry.first == "CMAKE_CUDA_COMPILER_LAUNCHER") == invocation.is_nvcc();
    return fits && absl::EndsWith(entry.first, "_COMPILER_LAUNCHER") &&
           IsCushim(entry.second.substr(0, entry.second.find(';')));
  });
  if (IsOfFindCuda(invocation)) return "FindCUDA runs nvcc without any compiler launcher";
  if (invocation.is_nvcc() && TargetOf(invocation).empty()) return std::string(kCustomCommand);
  if (!has_variable) return "no launcher is set for them";
  if (absl::EndsWith(invocation.output, ".ddi.i") ||
      absl::c_any_of(step.launchers, [](const std::string& word) {
        return absl::StrContains(word, "clang-scan-deps");
      })) {
    return "CMake scans C++20 sources for modules without the compiler launcher";
  }
  if (!step.launchers.empty())
    return "the project's own launcher replaces yours, whatever CMakeCache.txt says";
  return "the launcher is not set for their language, or the project removes it";
}

// Empty if the launcher would get to repair the step.
std::string WhyUncovered(const Step& step, const Invocation& invocation, const Resolver& resolver) {
  const auto first = absl::c_find_if(step.launchers, IsCushim);
  const Words before(step.launchers.begin(), first);
  const auto has = [&](absl::string_view option) {
    return absl::c_any_of(before,
                          [&](const std::string& word) { return absl::StartsWith(word, option); });
  };
  if (has("--tidy=") || has("--iwyu="))
    return "CMake runs its checker outside the compiler launcher, where it fails first";
  if (first == step.launchers.end()) {
    const bool in_co_compile = absl::c_any_of(before, [](absl::string_view word) {
      return absl::ConsumePrefix(&word, "--launcher=") &&
             IsCushim(std::string(word.substr(0, word.find(';'))));
    });
    const bool scans = absl::c_any_of(
        before, [](const std::string& word) { return absl::StrContains(word, "clang-scan-deps"); });
    return in_co_compile || (IsCushim(step.command[0]) && !scans)
               ? ""
               : WhyNoLauncher(step, invocation, resolver.build());
  }
  Chain chain = ParseChain(Wrap({{first, step.launchers.end()}}, step.command), resolver.env());
  ExpandAliases(chain);
  if (chain.command.empty() || IdentifyCompiler(chain.command[0]) || IsCushim(step.command[0]))
    return "";
  return absl::StrCat(kUnknownWrapper, chain.command[0],
                      ", which stands between it and the compiler");
}

struct Coverage {
  int64_t total = 0;
  int64_t covered = 0;
  std::map<std::string, Words> uncovered;  // The targets, by the cause.

  std::string Line(absl::string_view kind) const {
    return absl::StrCat("cushim is in ", covered, " of ",
                        Count(total, absl::StrCat(kind, " command")));
  }
};

}  // namespace

absl::Status ExamineBuild(Resolver& resolver, const std::vector<Step>& steps, Report& report) {
  const Build& build = resolver.build();
  Coverage compiles;
  Coverage links;
  std::set<std::pair<std::string, Mode>> examined;
  for (const Step& step : steps) {
    absl::StatusOr<Invocation> invocation =
        ParseInvocation(step.command, resolver.env(), step.directory);
    if (!invocation.ok() || !(invocation->only_compiles() || invocation->links())) continue;
    const std::string target = TargetOrOutputOf(*invocation);
    Coverage& coverage = invocation->links() ? links : compiles;
    ++coverage.total;
    if (const std::string cause = WhyUncovered(step, *invocation, resolver); cause.empty()) {
      ++coverage.covered;
    } else {
      AddOnce(coverage.uncovered[cause], target);
    }
    if (const std::string cache = CacheInFront(step); !cache.empty()) {
      AddOnce(report.findings, CacheInFrontFinding(cache));
    }
    if (!examined.emplace(absl::StrCat(target, " ", step.command[0]), invocation->mode).second)
      continue;
    Locate(invocation->compiler, resolver.env(), step.directory);
    ASSIGN_OR_RETURN(const DryRunOutcome conflicts,
                     RepairInDryRuns(resolver, *invocation, {ViewStore::Lifetime::kUnused, 0}));
    for (const Finding& finding : conflicts.findings) {
      if (!absl::c_any_of(report.findings,
                          [&](const Finding& other) { return other.message == finding.message; })) {
        report.findings.push_back(finding);
      }
    }
  }
  report.sections.push_back(
      {absl::StrCat("Build ", build.path), {compiles.Line("compile"), links.Line("link")}});
  report.objects["build"] = {{"directory", build.path},
                             {"compiles", compiles.total},
                             {"compiles_covered", compiles.covered},
                             {"links", links.total},
                             {"links_covered", links.covered}};
  ExamineCaching(steps, resolver, report);
  const std::string fix =
      build.is_cmake ? HookCommand(build.path) : "configure the build afresh under `cushim run`";
  for (const auto& [cause, targets] : compiles.uncovered) {
    std::string cure = fix;
    if (absl::StartsWith(cause, kUnknownWrapper))
      cure = "put that program in front of cushim, or remove it";
    if (cause == kCustomCommand) cure = "in the project's build files, put cushim in front of nvcc";
    report.findings.push_back(
        {.id = FindingId::kLauncherMissing,
         .message = absl::StrCat("cushim would not repair the compiles of ", ListSome(targets)),
         .evidence = {cause},
         .fix = cure});
  }
  for (const auto& [cause, targets] : links.uncovered) {
    if (compiles.uncovered.empty())
      report.hints.push_back(
          absl::StrCat("the links of ", ListSome(targets),
                       " are neither repaired nor checked; to cover them: ", fix));
  }
  return absl::OkStatus();
}

}  // namespace cushim
