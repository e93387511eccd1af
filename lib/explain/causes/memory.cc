// Causes where a compiler was killed, or ran out of memory.

#include <algorithm>
#include <optional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/build/build_system.h"
#include "lib/explain/context.h"
#include "lib/explain/log_message.h"
#include "lib/explain/machine.h"
#include "lib/explain/table.h"
#include "lib/finding/finding.h"
#include "lib/finding/id.h"
#include "lib/util/pattern.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// The memory to allow for one compile. It is generous for an ordinary file, and about what a file
// that uses PyTorch or CUTLASS takes.
constexpr int64_t kGibPerJob = 4;

// What this process may use, which in a container is less than the machine has; 0 if unknown.
int64_t MemoryInGib(Machine& machine) {
  int64_t kib = 0;
  if (!absl::SimpleAtoi(FirstMatch(machine.Read("/proc/meminfo"), R"(MemTotal: +(\d+))"), &kib))
    return 0;
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    int64_t bytes = 0;
    if (absl::SimpleAtoi(machine.Read(file), &bytes)) kib = std::min(kib, bytes / 1024);
  }
  constexpr int64_t kKibPerGib = 1024 * 1024;
  return (kib + kKibPerGib / 2) / kKibPerGib;
}

// Advises as many jobs as fit into this machine's memory, but at most half as many as it has cores.
Diagnosis Killed(const Match&, DiagnosisContext& context) {
  const int64_t memory = MemoryInGib(context.machine());
  const int64_t cores = context.machine().CoreCount();
  const int64_t jobs = std::clamp<int64_t>(memory / kGibPerJob, 1, std::max<int64_t>(cores / 2, 1));
  const bool is_torchs = context.BuildsWithTorch();
  absl::string_view how = "give make or ninja: -j";
  if (context.system() == BuildSystem::kCMake) how = "give cmake --build: -j";
  if (context.system() == BuildSystem::kSetuptools || is_torchs)
    how = "before the build: export MAX_JOBS=";
  Finding finding = {
      .id = FindingId::kOutOfMemory,
      .message =
          "the compiler was killed or ran out of memory, which too many jobs at once usually cause",
      .evidence = {absl::StrCat("this machine has ", memory, " GiB for ", Count(cores, "core"),
                                "; a large CUDA file can take ", kGibPerJob, " GiB or more")},
      .fix = absl::StrCat("run fewer jobs; ", how, jobs),
      .stage = Stage::kCompile};
  if (context.system() == BuildSystem::kNone && !is_torchs)
    finding.evidence.emplace_back("for a PyTorch extension, the setting is MAX_JOBS");
  // A command that cushim ran has been fitted to the memory already, unless the user said not to.
  if (!context.is_local())
    finding.fix.insert(0, "build under `cushim run`, which fits the jobs to the memory, or ");
  return finding;
}

// Any program can be killed, so a bare "Killed" counts only in a build.
Diagnosis KilledInBuild(const Match& match, DiagnosisContext& context) {
  const bool is_build = context.MayCompileCuda() || context.system() != BuildSystem::kNone;
  if (!is_build) return std::nullopt;
  return Killed(match, context);
}

}  // namespace

Family MemoryCauses() {
  static constexpr Row kRows[] = {
      {Scope::kFailure,
       R"(Killed signal terminated program|(?:compiler error|execute command): Killed)", Killed},
      {Scope::kFailure, R"((?:died due to|terminated with) signal 9\b)", Killed},
      {Scope::kFailure,
       R"(virtual memory exhausted|out of memory allocating|(?:LLVM ERROR|Catastrophic error): out of memory)",
       Killed},
      {Scope::kFailure, R"(^Killed$|\d+ Killed  )", KilledInBuild},
      {Scope::kFailure, R"(\] (?:Error 137|Killed)$|^FAILED: \[code=137\])", KilledInBuild},
  };
  return {kRows};
}

}  // namespace cushim
