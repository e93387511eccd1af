// The commands that set a build up to use cushim.
#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/finding/finding.h"
#include "lib/launch/journal.h"
#include "lib/launch/launch.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/supervisor.h"
#include "lib/os/writing.h"
#include "lib/reports/account.h"
#include "lib/reports/caller.h"
#include "lib/reports/failed_configure.h"
#include "lib/settings/settings.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/hook.h"
#include "lib/setup/keep.h"
#include "lib/setup/meson.h"
#include "lib/setup/setup.h"
#include "lib/state/compile_log.h"
#include "lib/util/path.h"
#include "lib/util/text.h"
#include "shim/commands.h"

namespace cushim {
namespace {

// A compiler or a build tool shows all that the launcher prints. Python's tools and scripts may
// not.
bool MayHideOutput(const Words& command) {
  const absl::string_view name = Basename(command[0]);
  return !IsOneOf(name, {"make", "gmake", "ninja"}) && !IsBuildTool(name) && !IsWrapper(name) &&
         !IdentifyCompiler(name) && !IsCushim(command[0]);
}

// Ends as the command does, after saying what its compilers may have had no chance to.
int RunAndReport(Words command, const Setup& setup, const Caller& caller) {
  const int64_t started = os::FileClock();
  const Words given = command;
  os::Environment env = setup.env;
  const std::string file = env.FindProgram(command[0]);
  if (!IsAlias(file)) AdaptBuildTool(command, env);
  const Settings settings = LoadSettings(caller.settings, caller.env);
  const bool is_quiet = settings.disabled || settings.verbosity == Settings::Verbosity::kQuiet;
  const bool shows_progress = !is_quiet && MayHideOutput(given) && os::IsTerminal(os::kStderr) &&
                              !IsOneOf(env.Get("TERM"), {"dumb", "linux"});
  absl::StatusOr<os::Attempt> attempt;
  if (const auto journal = os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-");
      journal.ok()) {
    env.Set(kJournalVariable, journal->path());
    if (!settings.disabled) LogCompile({.build = BuildOfRun(journal->path())}, env);
    std::optional<TitleProgress> progress;
    attempt =
        os::Supervisor({.hold_output = false, .hold_errors = false}).Run({file, command}, env, [&] {
          if (shows_progress) progress.emplace(journal->path());
        });
    progress.reset();
    KeepMesonsNvcc(given);
    if (MayHideOutput(given)) os::WriteAll(os::kStderr, FindingsInJournal(journal->path()));
    if (attempt.ok() && !is_quiet)
      os::WriteAll(os::kStderr, AccountOfRun(given, setup.supplied, journal->path()));
  }
  if (attempt.ok() && attempt->can_retry()) {
    for (const Finding& cause : CauseOfFailedConfigure(given, started, caller))
      os::WriteAll(os::kStderr, LauncherLines(cause));
  }
  return attempt.ok() ? attempt->ExitStatus() : ExecCommand(command, env);
}

int WithSetup(const Request& request, absl::FunctionRef<int(const Setup&)> use) {
  const absl::StatusOr<Setup> setup =
      SetUp(request.caller.settings, request.caller.env, request.operands);
  if (!setup.ok()) return PrintError(setup.status());
  for (const Finding& finding : setup->findings) os::WriteAll(os::kStderr, LauncherLines(finding));
  const bool blocked = absl::c_any_of(
      setup->findings, [](const Finding& f) { return f.severity == Severity::kError; });
  return blocked ? kExitFindings : use(*setup);
}

}  // namespace

int CMakeHookCommand(const Request& request) {
  const Caller& caller = request.caller;
  const absl::Status valid = LoadSettings(caller.settings, {}).error;
  const absl::StatusOr<std::string> path =
      valid.ok() ? HookPath(caller.settings, caller.env) : valid;
  return path.ok() ? Print(*path + "\n") : PrintError(path.status());
}

int KeepCommand(const Words& words, const os::Environment& env) {
  if (words.size() != 2) return kExitMisuse;
  const absl::StatusOr<std::string> commands = KeepingCommands(words[0], words[1], env);
  if (!commands.ok()) WarnNotKept(commands.status(), env);
  return Print(commands.value_or(""));
}

int RunCommand(const Request& request) {
  if (request.operands.empty())
    return PrintError(absl::InvalidArgumentError("run takes a command: cushim run -- COMMAND"));
  return WithSetup(request, [&](const Setup& setup) {
    return RunAndReport(request.operands, setup, request.caller);
  });
}

int ShellenvCommand(const Request& request) {
  return WithSetup(request, [](const Setup& setup) {
    return Print(ShellCommands(os::Environment::Inherited(), setup.env));
  });
}

}  // namespace cushim
