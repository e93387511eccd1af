// A compiler that was killed.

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

// Generous for ordinary files, and about what those that use PyTorch or CUTLASS take.
constexpr int64_t kGibPerJob = 4;

// What this process may use, which in a container is less than the machine has.
int64_t MemoryInGib(Machine& machine) {
  int64_t kib = 0;
  if (!absl::SimpleAtoi(FirstMatch(machine.Read("/proc/meminfo"), R"(MemTotal: +(\d+))"), &kib))
    return 0;
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (int64_t bytes = 0; absl::SimpleAtoi(machine.Read(file), &bytes))
      kib = std::min(kib, bytes >> 10);
  }
  return (kib + (1 << 19)) >> 20;
}

Diagnosis Killed(const Match&, DiagnosisContext& context) {
  const int64_t memory = MemoryInGib(context.machine());
  const int64_t cores = context.machine().CoreCount();
  const int64_t jobs = std::clamp<int64_t>(memory / kGibPerJob, 1, std::max<int64_t>(cores / 2, 1));
  const bool is_torchs =
      context.log() != nullptr
          ? context.log()->builds_with_torch
          : HasMatch(context.Arguments(), "-DTORCH_(?:EXTENSION_NAME|API_INCLUDE_EXTENSION_H)");
  absl::string_view how = "give make or ninja: -j";
  if (context.system() == BuildSystem::kCMake) how = "give cmake --build: -j";
  if (context.system() == BuildSystem::kSetuptools || is_torchs)
    how = "before the build: export MAX_JOBS=";
  const bool may_be_torchs = context.system() == BuildSystem::kNone && !is_torchs;
  // A command that cushim ran has been fitted to the memory already, unless the user said not to.
  const char* with_cushim = context.log() != nullptr
                                ? "build under `cushim run`, which fits the jobs to the memory, or "
                                : "";
  return Finding{
      .id = FindingId::kOutOfMemory,
      .message =
          "the compiler was killed or ran out of memory, which too many jobs at once usually cause",
      .evidence = {absl::StrCat("this machine has ", memory, " GiB for ", Count(cores, "core"),
                                "; a large CUDA file can take ", kGibPerJob, " GiB or more"),
                   may_be_torchs ? "for a PyTorch extension, the setting is MAX_JOBS" : ""},
      .fix = absl::StrCat(with_cushim, "run fewer jobs; ", how, jobs),
      .stage = Stage::kCompile};
}

// Any program can be killed, so this counts only in a build.
Diagnosis KilledInBuild(const Match& match, DiagnosisContext& context) {
  const bool is_build = context.log() == nullptr || context.log()->compiles_cuda ||
                        context.system() != BuildSystem::kNone;
  return is_build ? Killed(match, context) : std::nullopt;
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
