#include "lib/reports/doctor/failed_configure.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "lib/build/build_system.h"
#include "lib/build/ninja_file.h"
#include "lib/command/invocation.h"
#include "lib/explain/explain.h"
#include "lib/explain/local_machine.h"
#include "lib/explain/log_reader.h"
#include "lib/finding/id.h"
#include "lib/locate/naming.h"
#include "lib/locate/nvcc.h"
#include "lib/os/files.h"
#include "lib/settings/settings.h"
#include "lib/setup/existing_build.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

// CMake has begun to test the CUDA compiler, and has not recorded that it works.
bool StoppedAtCudaCompiler(const Build& build) {
  return absl::c_any_of(
      os::Glob(build.path, "CMakeFiles/*/CompilerIdCUDA"), [](const std::string& dir) {
        const std::string results =
            os::ReadFile(JoinPath(Dirname(dir), "CMakeCUDACompiler.cmake")).value_or("");
        return !HasMatch(results, "CMAKE_CUDA_COMPILER_WORKS (?:1|TRUE)");
      });
}

// At most one cause: the first of those `in_log`, unless the machine shows a better one.
Findings BestCause(Findings in_log, Resolver& resolver) {
  const Build& build = resolver.build();
  LocalMachine machine(resolver);
  Findings causes = std::move(in_log);
  // CMake leaves this value only when a project that needs CUDA has found no compiler.
  if (causes.empty() && build.Entry("CMAKE_CUDA_COMPILER") == "CMAKE_CUDA_COMPILER-NOTFOUND")
    causes = PredictCauses(/*invocation=*/nullptr, machine);
  if (causes.size() > 1) causes.resize(1);

  // CMake says only that nvcc failed its test, and a trial may show why.
  const bool log_blames_nvcc = !causes.empty() && causes[0].id == FindingId::kNoNvcc;
  const bool nvcc_failed = log_blames_nvcc || (causes.empty() && StoppedAtCudaCompiler(build));
  if (!nvcc_failed) return causes;
  const absl::StatusOr<Invocation> nvcc =
      ParseAndLocate(ConfiguredNvcc(machine), resolver.env(), build.path);
  if (!nvcc.ok()) return causes;
  const std::optional<Finding> failure = TryToolchain(*nvcc, machine);
  if (!failure) return causes;
  return {*failure};
}

}  // namespace

Findings CausesInConfigureLog(Resolver& resolver, int64_t since) {
  for (const char* name : {"CMakeFiles/CMakeConfigureLog.yaml", "CMakeFiles/CMakeError.log",
                           "meson-logs/meson-log.txt", "config.log"}) {
    const std::string file = JoinPath(resolver.build().path, name);
    if (!os::IsFile(file) || !os::StatusOf(file).ChangedSince(since)) continue;
    Log log = ReadLogFile(file).value_or(Log());
    if (resolver.build().is_cmake) log.facts.system = BuildSystem::kCMake;
    LocalMachine machine(resolver);
    return CausesInLog(log, machine);
  }
  return {};
}

Words ConfiguredNvcc(Machine& machine) {
  const std::vector<Nvcc>& all = machine.Nvccs();
  const auto named = absl::c_find_if(all, [](const Nvcc& nvcc) { return !nvcc.named_by.empty(); });
  if (named == all.end()) return {};
  const CacheEntries cache = machine.WholeCMakeCache();
  Words command = {named->file, "-c", "any.cu"};
  std::string host(machine.env().Get("CUDAHOSTCXX"));
  if (host.empty()) host = CacheValue(cache, "CMAKE_CUDA_HOST_COMPILER");
  if (!host.empty()) Append(command, {"-ccbin", host});
  std::string flags = CacheValue(cache, "CMAKE_CUDA_FLAGS");
  if (flags.empty()) flags = std::string(machine.env().Get("CUDAFLAGS"));
  // CMake gives nvcc this option, so its flags may hold some for the host compiler.
  if (!flags.empty()) command.emplace_back("-forward-unknown-to-host-compiler");
  Append(command, SplitWords(flags, Quoting::kShell).value_or(Words()));
  return command;
}

Findings CauseOfFailedConfigure(const Words& command, int64_t started, const Caller& caller) {
  for (const std::string& dir : BuildDirectoriesOf(command)) {
    if (!os::IsDirectory(dir)) continue;
    absl::StatusOr<Resolver> resolver = OpenResolver(caller, OpenBuild(os::RealPath(dir)));
    if (!resolver.ok() || resolver->settings().verbosity == Settings::Verbosity::kQuiet) return {};
    const Build& build = resolver->build();
    const bool has_run_cmake =
        build.is_cmake && os::StatusOf(build.cache_file()).ChangedSince(started);
    const bool has_cmake_failed =
        has_run_cmake && BuildSystem::Of(build).IsConfigureUnfinished(build);
    if (build.is_cmake && !has_cmake_failed) continue;
    Findings in_log = CausesInConfigureLog(*resolver, started);
    if (has_cmake_failed || !in_log.empty()) return BestCause(std::move(in_log), *resolver);
  }
  return {};
}

}  // namespace cushim
