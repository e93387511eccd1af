// The part of `doctor` on a build's commands: which of them reach cushim, and why others do not.
#include "lib/build/build.h"

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/build/build_system.h"
#include "lib/build/compilation_database.h"
#include "lib/build/generated.h"
#include "lib/build/route.h"
#include "lib/build/target.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/finding/report.h"
#include "lib/launch/cache_order.h"
#include "lib/repair/loop.h"
#include "lib/reports/describe.h"
#include "lib/reports/doctor/doctor.h"
#include "lib/resolve/resolver.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// Why the launcher would not get to repair a call.
struct Gap {
  enum class Kind {
    kNoLauncher,
    kFindCuda,
    kCustomCommand,
    kModuleScan,
    kOwnLauncher,
    kOtherLanguage,
    kChecker,
    kUnknownWrapper
  };

  Kind kind;
  std::string wrapper;

  bool operator<(const Gap& other) const {
    return std::tie(kind, wrapper) < std::tie(other.kind, other.wrapper);
  }
};

std::string Describe(const Gap& gap) {
  switch (gap.kind) {
    case Gap::Kind::kNoLauncher:
      return "no launcher is set for them";
    case Gap::Kind::kFindCuda:
      return "FindCUDA runs nvcc without any compiler launcher";
    case Gap::Kind::kCustomCommand:
      return "the project runs nvcc in a custom command";
    case Gap::Kind::kModuleScan:
      return "CMake scans C++20 sources for modules without the compiler launcher";
    case Gap::Kind::kOwnLauncher:
      return "the project's own launcher replaces yours, whatever CMakeCache.txt says";
    case Gap::Kind::kOtherLanguage:
      return "the launcher is not set for their language, or the project removes it";
    case Gap::Kind::kChecker:
      return "CMake runs its checker outside the compiler launcher, where it fails first";
    case Gap::Kind::kUnknownWrapper:
      return absl::StrCat("cushim does not know the wrapper ", gap.wrapper,
                          ", which stands between it and the compiler");
  }
  return "";
}

std::string FixFor(const Gap& gap, const Build& build) {
  if (gap.kind == Gap::Kind::kUnknownWrapper)
    return "put that program in front of cushim, or remove it";
  if (gap.kind == Gap::Kind::kCustomCommand)
    return "in the project's build files, put cushim in front of nvcc";
  return BuildSystem::Of(build).HowToAddCushim(build);
}

bool IsModuleScanner(const std::string& word) { return absl::StrContains(word, "clang-scan-deps"); }

// Whether the CMake list starts with cushim.
bool StartsWithCushim(absl::string_view list) {
  return IsCushim(std::string(list.substr(0, list.find(';'))));
}

// The likely reason why a call does not go through cushim.
Gap::Kind WhyNoLauncher(const Route& route, const Invocation& invocation, const Build& build) {
  if (invocation.links()) return Gap::Kind::kNoLauncher;
  if (IsOfFindCuda(invocation)) return Gap::Kind::kFindCuda;
  if (invocation.is_nvcc() && TargetOf(invocation).empty()) return Gap::Kind::kCustomCommand;
  // Whether the cache sets cushim as a compiler launcher: CUDA's for nvcc, and any other language's
  // for the rest.
  const bool has_variable = absl::c_any_of(build.cache(), [&](const auto& entry) {
    const bool is_for_cuda = entry.first == "CMAKE_CUDA_COMPILER_LAUNCHER";
    const bool fits_language = is_for_cuda == invocation.is_nvcc();
    return fits_language && absl::EndsWith(entry.first, "_COMPILER_LAUNCHER") &&
           StartsWithCushim(entry.second);
  });
  if (!has_variable) return Gap::Kind::kNoLauncher;
  const bool scans_for_modules = absl::EndsWith(invocation.output, ".ddi.i") ||
                                 absl::c_any_of(route.in_front, IsModuleScanner);
  if (scans_for_modules) return Gap::Kind::kModuleScan;
  if (route.in_front.empty()) return Gap::Kind::kOtherLanguage;
  return Gap::Kind::kOwnLauncher;
}

bool NamesChecker(const std::string& word) {
  return word.starts_with("--tidy=") || word.starts_with("--iwyu=");
}

// Why cushim would not repair the call; empty if it would.
std::optional<Gap> GapIn(const Route& route, const Invocation& invocation, const Build& build) {
  if (absl::c_any_of(route.in_front, NamesChecker)) return Gap{Gap::Kind::kChecker};
  // clang-scan-deps reads the compiler's name, and never runs the compiler.
  const bool is_only_named =
      route.way == Route::Way::kCompilerLink && absl::c_any_of(route.in_front, IsModuleScanner);
  if (!route.reaches_cushim() || is_only_named) return Gap{WhyNoLauncher(route, invocation, build)};
  const std::string wrapper = route.UnknownWrapper();
  if (wrapper.empty()) return std::nullopt;
  return Gap{Gap::Kind::kUnknownWrapper, wrapper};
}

struct Coverage {
  int64_t total = 0;
  int64_t covered = 0;
  std::map<Gap, Words> uncovered;  // The targets.

  std::string Line(absl::string_view kind) const {
    return absl::StrCat("cushim is in ", covered, " of ",
                        Count(total, absl::StrCat(kind, " command")));
  }
};

// What a build's calls show.
struct CallSurvey {
  Coverage compiles;
  Coverage links;
  Findings findings;  // Conflicts, and caches that run in front of cushim.
};

// Counts the compiles and links that reach cushim, and collects the findings about them.
CallSurvey SurveyCalls(Resolver& resolver, const std::vector<CompilerCall>& calls) {
  const Build& build = resolver.build();
  CallSurvey survey;
  std::set<std::tuple<std::string, std::string, Mode>> examined;
  for (const CompilerCall& call : calls) {
    absl::StatusOr<Invocation> invocation =
        ParseInvocation(call.command, resolver.env(), call.directory);
    if (!invocation.ok()) continue;
    if (!invocation->only_compiles() && !invocation->links()) continue;
    const std::string target = TargetOrOutputOf(*invocation);
    const Route route = RouteOf(call, resolver.env());
    std::optional<Gap> gap;
    if (IsGeneratedBuild(build)) gap = GapIn(route, *invocation, build);
    Coverage& coverage = invocation->links() ? survey.links : survey.compiles;
    ++coverage.total;
    if (gap) {
      AddOnce(coverage.uncovered[*gap], target);
    } else {
      ++coverage.covered;
    }
    if (const std::string cache = route.CacheInFront(); !cache.empty()) {
      AddOnce(survey.findings, CacheInFrontFinding(cache));
    }
    // A target's calls of one compiler share their flags, so the first one stands for all.
    const bool is_first = examined.emplace(target, call.command[0], invocation->mode).second;
    if (!is_first) continue;
    Locate(invocation->compiler, resolver.env(), call.directory);
    Append(survey.findings, CheckConflicts(resolver, *invocation).findings);
  }
  return survey;
}

// A compile that cushim would not repair is a finding. Such a link is only a hint, which is given
// once all compiles are covered.
void ReportGaps(const CallSurvey& survey, const Build& build, Report& report) {
  for (const auto& [gap, targets] : survey.compiles.uncovered) {
    report.findings.push_back(
        {.id = FindingId::kLauncherMissing,
         .message = absl::StrCat("cushim would not repair the compiles of ", ListSome(targets)),
         .evidence = {Describe(gap)},
         .fix = FixFor(gap, build)});
  }
  if (!survey.compiles.uncovered.empty()) return;
  for (const auto& [gap, targets] : survey.links.uncovered) {
    report.hints.push_back(absl::StrCat("the links of ", ListSome(targets),
                                        " are neither repaired nor checked; to cover them: ",
                                        FixFor({Gap::Kind::kNoLauncher}, build)));
  }
}

}  // namespace

void ExamineBuild(Resolver& resolver, const std::vector<CompilerCall>& calls, Report& report) {
  const Build& build = resolver.build();
  const CallSurvey survey = SurveyCalls(resolver, calls);
  const Coverage& compiles = survey.compiles;
  const Coverage& links = survey.links;
  AddNewFindings(survey.findings, report);

  const std::string title = absl::StrCat("Build ", build.path);
  if (!IsGeneratedBuild(build)) {
    const std::string line = absl::StrCat(Count(compiles.total, "compile command"),
                                          ", which cushim covers under `cushim run`");
    report.sections.push_back({title, {line}});
    report.objects["build"] = {{"directory", build.path}, {"compiles", compiles.total}};
    return;
  }
  report.sections.push_back({title, {compiles.Line("compile"), links.Line("link")}});
  report.objects["build"] = {{"directory", build.path},
                             {"compiles", compiles.total},
                             {"compiles_covered", compiles.covered},
                             {"links", links.total},
                             {"links_covered", links.covered}};
  ExamineUncached(resolver, calls, report);
  ReportGaps(survey, build, report);
}

}  // namespace cushim
