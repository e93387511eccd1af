#include "lib/launch/remember.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "lib/build/build_system.h"
#include "lib/build/target.h"
#include "lib/command/parents.h"
#include "lib/command/purpose.h"
#include "lib/launch/messages.h"
#include "lib/locate/layout.h"
#include "lib/os/process.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/state/choices.h"
#include "lib/state/journal.h"
#include "lib/state/snapshot.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

Repair RepairOf(const Plan& plan, const Invocation& invocation, const Resolver& resolver) {
  const std::string source = invocation.sources.empty() ? "" : invocation.sources[0];
  Repair repair = {IdentityOf(invocation, resolver.env()),
                   invocation.directory,
                   TargetOf(invocation),
                   invocation.output,
                   source,
                   invocation.command};
  for (const Addition& addition : plan.additions) {
    const Fix fix =
        PermanentFix(addition, {resolver.build(), resolver.env(), repair.target, &invocation});
    const Install& install = addition.install;
    repair.items.push_back({.need = addition.need,
                            .fingerprint = install.Fingerprint(),
                            .added = addition.words(),
                            .account = DescribeAddition(addition),
                            .fix = fix.text,
                            .cmake = fix.cmake,
                            .root = RootOf(install.place()),
                            .title = Title(*install.library, install.version())});
  }
  return repair;
}

std::string AdviceOnNvccByPath(const Invocation& invocation, const os::Environment& env) {
  BuildSystem::Id system = BuildSystemOf(OpenBuild(invocation.directory), &invocation);
  if (system == BuildSystem::kNone && env.IsSet("MAKELEVEL")) system = BuildSystem::kMake;
  return BuildSystem::Get(system).HowToCoverNvcc();
}

std::string FixForProbe(const Need& need, bool is_cmake) {
  if (!is_cmake) return "give the check that path, and configure afresh";
  const char* variable = "CMAKE_REQUIRED_LIBRARIES";
  if (need.is_for_headers()) variable = "CMAKE_REQUIRED_INCLUDES";
  return absl::StrCat("give the check that path in ", variable, ", and configure afresh");
}

}  // namespace

std::optional<Repair> RecallRepair(const Invocation& invocation, const os::Environment& env,
                                   const OutputRecords& records) {
  // A link depends on its objects, which may have been mended since.
  if (invocation.links()) return std::nullopt;
  std::optional<Repair> repair = records.LoadRepair(invocation);
  if (!repair || repair->identity.empty()) return std::nullopt;
  if (repair->identity != IdentityOf(invocation, env)) return std::nullopt;
  const Snapshot& inputs = repair->effects.inputs;
  if (inputs.items().empty() || !inputs.Holds()) return std::nullopt;
  std::erase_if(repair->items, [](const Repair::Item& item) { return item.is_supplied(); });
  return repair;
}

void StoreInstallsUsed(const Outcome& outcome, const Invocation& invocation,
                       const Resolver& resolver, BuildState& state) {
  // A change of install that the user has not been told of is left for a later command to report.
  const bool keep_earlier = outcome.blocked || !StderrIsVisible(invocation);
  const auto is_news = [&](const Choice& choice) {
    const Choice* stored = FindChoice(resolver.stored(), *choice.resolution.install.library);
    return !choice.resolution.is_stored || stored == nullptr || choice.use > stored->use;
  };
  if (absl::c_any_of(outcome.uses, is_news))
    StoreChoices(outcome.uses, resolver.stored(), keep_earlier, state);

  // The directories of a recursive make learn of each other's installs through the top one.
  const auto is_used = [](const Choice& choice) { return choice.use != Use::kUnused; };
  if (resolver.build().is_cmake || absl::c_none_of(outcome.uses, is_used)) return;
  const std::string top = TopMakeDirectory(resolver.env());
  if (top.empty()) return;
  BuildState top_state({top}, resolver.env());
  StoreChoices(outcome.uses, LoadChoices(top_state), keep_earlier, top_state);
}

void StoreRepair(const Outcome& outcome, const RepairEffects& effects,
                 const std::vector<Repair::Item>& supplied, const Invocation& invocation,
                 const Resolver& resolver, OutputRecords& records) {
  const bool is_repaired = !outcome.plan.additions.empty();
  if (!is_repaired && supplied.empty()) {
    records.ForgetRepair(invocation);
    return;
  }
  Repair repair = RepairOf(outcome.plan, invocation, resolver);
  Append(repair.items, supplied);
  if (StderrIsVisible(invocation)) records.Log(repair);
  if (outcome.recalled) return;
  if (is_repaired) repair.effects = effects;
  records.SaveRepair(invocation, repair);
}

void StoreCompile(LoggedCompile compile, const Invocation& invocation, int64_t start_us,
                  const os::Environment& env, const OutputRecords& records) {
  // An nvcc that cushim did not start may still run a compiler link as its host compiler. Its pass
  // that writes the .cpp4.ii file is logged in place of that nvcc's compile.
  const bool is_of_other_nvcc =
      absl::StrContains(invocation.output, "/tmpxft_") && invocation.output.ends_with(".cpp4.ii");
  const bool compiles = invocation.mode == Mode::kCompile || invocation.links() || is_of_other_nvcc;
  if (!compiles || invocation.sources.empty() || invocation.output == "/dev/null") return;
  if (is_of_other_nvcc && compile.result != LoggedCompile::Result::kFailed)
    compile.cause = "the build runs nvcc by its full path; " + AdviceOnNvccByPath(invocation, env);

  compile.build = NameOfBuildRun(env);
  compile.directory = invocation.directory;
  compile.output = invocation.output;
  compile.start_us = start_us + compile.memory.waited_us;
  compile.duration_us = absl::ToUnixMicros(absl::Now()) - compile.start_us;
  // A hit saves the time of the original compile, less its own.
  compile.saved_us = std::max<int64_t>(compile.saved_us - compile.duration_us, 0);
  // Admission samples the memory, and can miss a short-lived process. The kernel's figure cannot.
  compile.memory.peak_bytes = std::max(compile.memory.peak_bytes, os::PeakBytesOfChildren());
  // The sources of one command share its time evenly, and only the first has its wait.
  compile.duration_us /= static_cast<int64_t>(invocation.sources.size());
  for (const std::string& source : invocation.sources) {
    compile.source = source;
    records.Log(compile);
    compile.start_us += compile.duration_us;
    compile.memory.waited_us = 0;
    compile.memory.restarts = 0;
  }
}

void StoreProbeRepairs(const Outcome& outcome, const Invocation& probe,
                       const os::Environment& env) {
  // The record is stored as that of a command with no output, in the configured directory.
  const Invocation all_probes = {.directory = ConfiguredDirectory(probe)};
  const bool is_cmake = absl::StrContains(probe.directory, "/CMakeFiles/");
  OutputRecords records(BuildState({all_probes.directory, is_cmake}, env), env);
  Repair record = records.LoadRepair(all_probes).value_or(Repair());
  const std::string configure_step(env.Get(kJournalVariable));
  // The record of an earlier configure step is dropped if the probes run anew. CMake caches each
  // probe's result, so there the record is kept until CMake identifies a compiler again, as it does
  // in a fresh configure step.
  const bool starts_afresh = !is_cmake || absl::StrContains(probe.directory, "/CompilerId");
  const bool is_of_earlier_step = !record.items.empty() && record.identity != configure_step;
  if (is_of_earlier_step && starts_afresh) {
    records.ForgetRepair(all_probes);
    record.items.clear();
  }
  if (!outcome.succeeded) return;
  for (const Addition& addition : outcome.plan.additions) {
    const Need& need = addition.need;
    const auto is_same = [&](const Repair::Item& item) {
      return item.need.library == need.library &&
             item.need.is_for_headers() == need.is_for_headers();
    };
    if (!need.came_from_failure() || absl::c_any_of(record.items, is_same)) continue;
    record.items.push_back({.need = need,
                            .added = addition.words(),
                            .account = DescribeAddition(addition),
                            .fix = FixForProbe(need, is_cmake)});
    record.identity = configure_step;
    record.directory = all_probes.directory;
    records.SaveRepair(all_probes, record);
    records.Log(record);
  }
}

}  // namespace cushim
