#include "lib/launch/launch.h"

#include <exception>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "absl/time/clock.h"
#include "lib/build/build.h"
#include "lib/build/route.h"
#include "lib/cache/cache.h"
#include "lib/command/compiler.h"
#include "lib/command/compiler_link.h"
#include "lib/command/parents.h"
#include "lib/command/purpose.h"
#include "lib/launch/cache_order.h"
#include "lib/launch/compiler_runner.h"
#include "lib/launch/messages.h"
#include "lib/launch/repaired_command.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/repair/plan.h"
#include "lib/state/build_state.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// The exit statuses that a shell gives for a command that it cannot run.
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

// Far more than any real chain of launchers, caches and wrappers has.
constexpr int kDeepestNesting = 12;

// What is left for the launcher to do.
struct ExitWith {
  int status = 0;
};
struct RunAsGiven {};
using Next = std::variant<ExitWith, RunAsGiven>;

// nvcc and MPI's wrappers run a compiler by its name, which may be that of a compiler link.
bool MayRunCushimAgain(const Route& route, const Invocation& invocation) {
  return route.way == Route::Way::kCompilerLink || invocation.is_nvcc() ||
         invocation.compiler.is_mpi || route.chain.env.IsSet(kRunMarkVariable);
}

// Returns the command with its compiler located, or nothing if it is to run as given.
absl::StatusOr<std::optional<Invocation>> Prepare(Route& route, const Settings& settings) {
  Chain& chain = route.chain;
  const auto as_given = [&](absl::string_view reason) {
    PrintTrace(settings,
               absl::StrCat("running as given, because ", reason, ": ", ShellJoin(chain.command)));
    return std::nullopt;
  };
  absl::StatusOr<Invocation> invocation =
      ParseInvocation(chain.command, chain.env, os::WorkingDirectory());
  if (!invocation.ok()) return as_given(invocation.status().message());
  if (MayRunCushimAgain(route, *invocation)) chain.env.Set(kActiveVariable, "1");
  if (const std::optional<PassThrough> reason = ReasonToRunAsGiven(settings, *invocation))
    return as_given(Describe(*reason));

  // A bad setting draws a warning, but not in a probe, which may take any text on standard error
  // for a failure.
  if (!settings.error.ok() && IsProbe(*invocation)) return std::nullopt;
  RETURN_IF_ERROR(settings.error);
  Locate(invocation->compiler, chain.env, invocation->directory);
  if (invocation->compiler.file.empty() && chain.wrappers.empty()) return std::nullopt;
  // A cache in front is preprocessing the file for its key, and that is not repaired. If it fails,
  // the cache runs the real compile without storing it.
  if (invocation->mode == Mode::kPreprocess && IsInsideCache(chain.env)) return std::nullopt;
  return *std::move(invocation);
}

// The launcher's usual work: prepare, run with any repairs, verify and record. Fails if cushim
// cannot take charge of the command, which is then run as given.
absl::StatusOr<Next> RunAndRepair(Route& route) {
  const int64_t start_us = absl::ToUnixMicros(absl::Now());
  const Chain& chain = route.chain;
  const Settings settings = LoadSettings(chain.settings, chain.env);
  ASSIGN_OR_RETURN(const std::optional<Invocation> invocation, Prepare(route, settings));
  if (!invocation) return RunAsGiven();
  ASSIGN_OR_RETURN(const CompilerCache cache,
                   CacheOf(chain.wrappers, *invocation, settings, chain.env));

  const LaunchRequest request = {settings, chain.env, *invocation, chain.wrappers, cache};
  RepairedCommand command(request, start_us);
  RETURN_IF_ERROR(command.Run());
  if (IsProbe(*invocation)) {
    command.RecordProbeRepairs();
  } else {
    command.Verify();
    command.Record();
  }
  return ExitWith{command.ExitStatus()};
}

// For the cushim that CMake runs beside a checker. The one above it has made any repair already.
absl::StatusOr<Next> RunCached(Chain& chain) {
  const CompilerCache cache = {CompilerCache::Kind::kCcache,
                               std::string(chain.env.Get(kOnlyCacheVariable)), /*added=*/true};
  chain.env.Unset(kOnlyCacheVariable);
  ASSIGN_OR_RETURN(Invocation invocation,
                   ParseInvocation(chain.command, chain.env, os::WorkingDirectory()));
  Locate(invocation.compiler, chain.env, invocation.directory);
  Words handed_down;
  for (const absl::string_view key : kAdmissionSettings)
    handed_down.push_back(absl::StrCat(key, "=", chain.env.Get(SettingVariable(key))));
  const Settings settings = LoadSettings(handed_down, os::Environment());
  const LaunchRequest request = {settings, chain.env, invocation, chain.wrappers, cache};
  BuildState state(OpenBuild(invocation.directory), chain.env);
  CompilerRunner runner(request, state);
  RETURN_IF_ERROR(runner.Run(Plan(), /*meanwhile=*/[] {}).status());
  runner.attempt(0).Show();
  return ExitWith{runner.attempt(0).ExitStatus()};
}

// Does the launcher's work, unless a cushim above is in charge of this compile already. A fault of
// cushim's own must not fail the build, so after one it warns and has the command run as given.
Next RunOrStepAside(Route& route) {
  absl::StatusOr<Next> next = RunAsGiven();
  try {
    if (route.chain.env.IsSet(kOnlyCacheVariable)) {
      next = RunCached(route.chain);
    } else if (!route.chain.env.IsSet(kActiveVariable)) {
      next = RunAndRepair(route);
    }
  } catch (const std::exception& error) {
    next = absl::InternalError(error.what());
  }
  if (next.ok()) return *next;
  PrintMessage(
      absl::StrCat("warning: ", next.status().message(), "; running the command as given"));
  return RunAsGiven();
}

}  // namespace

std::optional<PassThrough> ReasonToRunAsGiven(const Settings& settings,
                                              const Invocation& invocation) {
  if (settings.disabled) return PassThrough::kDisabled;
  if (invocation.mode == Mode::kOther) return PassThrough::kNoCompileOrLink;
  if (!settings.repair_probes && IsProbe(invocation)) return PassThrough::kProbe;
  const auto is_nvccs = [](const std::string& path) { return absl::StrContains(path, "/tmpxft_"); };
  if (absl::c_any_of(invocation.sources, is_nvccs)) return PassThrough::kIntermediateFile;
  return std::nullopt;
}

absl::string_view Describe(PassThrough reason) {
  switch (reason) {
    case PassThrough::kDisabled:
      return "cushim is disabled";
    case PassThrough::kNoCompileOrLink:
      return "it neither compiles nor links";
    case PassThrough::kProbe:
      return "it is a configure probe";
    case PassThrough::kIntermediateFile:
      return "it compiles one of nvcc's intermediate files";
  }
  return "";
}

int Launch(Route route) {
  Chain& chain = route.chain;
  const int depth = LeadingNumber(chain.env.Get(kDepthVariable)) + 1;
  // The depth stops a wrapper that runs cushim again for ever. Only a launcher below another one
  // sets the variable here, so that an ordinary compile keeps its environment as it is.
  if (depth > 1 || IsBelowCushim()) chain.env.Set(kDepthVariable, absl::StrCat(depth));
  if (chain.command.empty()) {
    PrintMessage("error: there is no command to run");
    return 2;
  }
  if (depth > kDeepestNesting) {
    PrintMessage(absl::StrCat("error: ", chain.command[0], " leads back to cushim in a loop"));
    PrintMessage("  fix: make the wrapper of that name run the real compiler by its full path");
    return kNotExecutable;
  }
  if (!chain.outer.empty()) {
    // Timers and loggers go outside cushim, so that they see one command and not each attempt.
    const std::vector<Words> in_front = {chain.outer, {os::OwnExecutable()}, chain.settings};
    return ExecCommand(Wrap(in_front, Wrap(chain.wrappers, chain.command)), chain.env);
  }
  const Next next = RunOrStepAside(route);
  if (const ExitWith* done = std::get_if<ExitWith>(&next)) return done->status;
  // After the exec, the next launcher has no cushim among its parents to tell that it is below one.
  chain.env.Set(kDepthVariable, absl::StrCat(depth));
  return ExecCommand(Wrap(chain.wrappers, std::move(chain.command)), chain.env);
}

int LaunchAs(const std::string& link, const Words& arguments, os::Environment env) {
  absl::StatusOr<Route> route = RouteThrough(link, arguments, std::move(env));
  if (route.ok()) return Launch(*std::move(route));
  PrintMessage(absl::StrCat("error: ", route.status().message()));
  return kNotFound;
}

int ExecCommand(const Words& words, const os::Environment& env) {
  const std::string& name = words[0];
  std::string file = name;
  if (!absl::StrContains(name, '/')) file = env.FindProgram(name);
  absl::Status failure = absl::NotFoundError(absl::StrCat(name, ": not found on PATH"));
  if (!file.empty()) failure = os::Exec({std::move(file), words}, env);
  PrintMessage(absl::StrCat("error: cannot run ", failure.message()));
  if (absl::IsNotFound(failure)) return kNotFound;
  return kNotExecutable;
}

}  // namespace cushim
