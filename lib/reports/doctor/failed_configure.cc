#include "lib/reports/doctor/failed_configure.h"

#include <algorithm>
#include <optional>
#include <string>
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
        return !HasMatch(
            os::ReadFile(JoinPath(Dirname(dir), "CMakeCUDACompiler.cmake")).value_or(""),
            "CMAKE_CUDA_COMPILER_WORKS (?:1|TRUE)");
      });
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
    if (build.is_cmake && (!has_run_cmake || !BuildSystem::Of(build).IsConfigureUnfinished(build)))
      continue;
    Findings causes = CausesInConfigureLog(*resolver, started);
    if (causes.empty() && !has_run_cmake) continue;

    LocalMachine machine(*resolver);
    // CMake leaves this value only when a project that needs CUDA has found no compiler.
    if (causes.empty() && build.Entry("CMAKE_CUDA_COMPILER") == "CMAKE_CUDA_COMPILER-NOTFOUND")
      causes = PredictCauses(nullptr, machine);
    // The log shows that nvcc failed its test, and a trial may show why.
    const bool is_unexplained =
        causes.empty() ? StoppedAtCudaCompiler(build) : causes[0].id == FindingId::kNoNvcc;
    const absl::StatusOr<Invocation> nvcc = ParseAndLocate(
        is_unexplained ? ConfiguredNvcc(machine) : Words(), resolver->env(), build.path);
    if (std::optional<Finding> tried = nvcc.ok() ? TryToolchain(*nvcc, machine) : std::nullopt)
      return {*tried};
    causes.resize(std::min<size_t>(causes.size(), 1));
    return causes;
  }
  return {};
}

}  // namespace cushim
