// doctor's view of the compilers: every nvcc, who would take which, and the causes that lie in
// wait.
#include "lib/diagnose/toolchain.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/build/compilation_database.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/build_system.h"
#include "lib/finding/finding.h"
#include "lib/finding/report.h"
#include "lib/locate/install.h"
#include "lib/locate/python.h"
#include "lib/os/files.h"
#include "lib/repair/causes/causes.h"
#include "lib/repair/causes/scene.h"
#include "lib/repair/dry_runner.h"
#include "lib/resolve/resolver.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

constexpr std::pair<BuildSystem, const char*> kNvccTakers[] = {
    {BuildSystem::kCMake, "CMake"},
    {BuildSystem::kSetuptools, "PyTorch"},
    {BuildSystem::kMake, "Make"}};

void ListNvccs(Scene& scene, Report& report) {
  Report::Section section = {scene.toolkits().empty() ? "nvcc: none" : "nvcc"};
  Words without;
  for (const auto& [system, name] : kNvccTakers) without.emplace_back(name);
  for (const Nvcc& nvcc : scene.toolkits()) {
    Words takers;
    for (const auto& [system, name] : kNvccTakers) {
      if (!os::SameFile(NvccTakenBy(system, scene.build(), scene.env()).file, nvcc.file)) continue;
      takers.emplace_back(name);
      std::erase(without, name);
    }
    section.lines.push_back(absl::StrCat(Describe(nvcc), takers.empty() ? "" : ": taken by ",
                                         absl::StrJoin(takers, ", ")));
    report.lists["nvcc"].push_back({{"file", nvcc.file},
                                    {"version", nvcc.version},
                                    {"named_by", nvcc.named_by},
                                    {"taken_by", takers}});
  }
  // A project without CUDA sources needs none.
  if (!scene.toolkits().empty() && !without.empty()) {
    const Nvcc& first = scene.toolkits()[0];
    // A wheel's libraries lack the names that linkers look for, so PATH alone will not do.
    report.hints.push_back(absl::StrCat(absl::StrJoin(without, " and "), " would find no nvcc; to ",
                                        SiteOf(first.root).empty()
                                            ? scene.ExportToolkit(first)
                                            : "use the wheel's: cushim run -- COMMAND"));
  }
  report.sections.push_back(std::move(section));
}

// The build's nvcc commands; with no build, what this shell would run.
std::vector<Step> NvccSteps(Scene& scene, const std::vector<Step>& steps) {
  if (!steps.empty()) {
    // One for each target.
    Words targets;
    std::vector<Step> some;
    for (const Step& step : steps) {
      const auto option = absl::c_find(step.command, "-o");
      const std::string output = step.command.end() - option > 1 ? option[1] : "";
      if (Basename(step.command[0]) == "nvcc" && AddOnce(targets, TargetOfObject(output)))
        some.push_back(step);
    }
    return some;
  }
  const auto named =
      absl::c_find_if(scene.toolkits(), [](const Nvcc& nvcc) { return !nvcc.named_by.empty(); });
  if (named == scene.toolkits().end()) return {};
  Words command = {named->file, "-c", "any.cu"};
  if (const std::string host(scene.env().Get("CUDAHOSTCXX")); !host.empty())
    Append(command, {"-ccbin", host});
  return {{scene.build().path, {}, command}};
}

}  // namespace

void ExamineToolchain(Resolver& resolver, const std::vector<Step>& steps, Report& report) {
  Scene scene(resolver);
  ListNvccs(scene, report);
  Findings findings = PredictCauses(resolver);
  // The build runs all the same, though perhaps not as the user means it to.
  for (Finding& finding : findings) finding.severity = Severity::kWarning;
  for (const Step& step : NvccSteps(scene, steps)) {
    const absl::StatusOr<Invocation> compile =
        ParseAndLocate(step.command, resolver.env(), step.directory);
    if (!compile.ok() || !compile->preprocesses()) continue;
    Append(findings, PredictCauses(*compile, resolver));
    const HostCompiler host =
        HostCompilerAt(HostCompilerOf(*compile, resolver.env()), resolver.env());
    const int newest =
        NewestHostCompiler(NvccAt(compile->compiler.file, resolver.env()), host.family);
    if (newest == 0) continue;
    AddOnce(report.sections.back().lines, absl::StrCat("host compiler: ", Describe(host),
                                                       "; the toolkit accepts up to ", newest));
    report.objects.try_emplace("host_compiler", Fields{{"file", host.file},
                                                       {"family", host.family},
                                                       {"major", host.major},
                                                       {"newest_accepted", newest}});
  }
  for (const Finding& finding : findings) {
    if (absl::c_none_of(report.findings,
                        [&](const Finding& other) { return other.message == finding.message; }))
      report.findings.push_back(finding);
  }
}

}  // namespace cushim
