// The commands that set a build up to use cushim.
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/command/chain.h"
#include "lib/finding/finding.h"
#include "lib/launch/journal.h"
#include "lib/launch/launch.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/supervisor.h"
#include "lib/os/writing.h"
#include "lib/reports/caller.h"
#include "lib/settings/settings.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/hook.h"
#include "lib/setup/setup.h"
#include "lib/util/text.h"
#include "shim/commands.h"

namespace cushim {
namespace {

// Ends as the command does, after saying what its compilers may have had no chance to.
int RunAndReport(Words command, os::Environment env) {
  const std::string file = env.FindProgram(command[0]);
  if (!IsAlias(file)) command = AdaptBuildTool(std::move(command), env);
  absl::StatusOr<os::Attempt> attempt;
  if (const auto journal = os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-");
      journal.ok()) {
    env.Set(kJournalVariable, journal->path());
    attempt =
        os::Supervisor({.hold_output = false, .hold_errors = false}).Run({file, command}, env, [] {
        });
    os::WriteAll(os::kStderr, ReadJournal(journal->path()));
  }
  return attempt.ok() ? attempt->ExitStatus() : ExecCommand(command, env);
}

int WithSetup(const Request& request, absl::FunctionRef<int(const os::Environment&)> use) {
  const absl::StatusOr<Setup> setup =
      SetUp(request.caller.settings, request.caller.env, request.operands);
  if (!setup.ok()) return PrintError(setup.status());
  for (const Finding& finding : setup->findings) os::WriteAll(os::kStderr, LauncherLines(finding));
  const bool blocked = absl::c_any_of(
      setup->findings, [](const Finding& f) { return f.severity == Severity::kError; });
  return blocked ? kExitFindings : use(setup->env);
}

}  // namespace

int CMakeHookCommand(const Request& request) {
  const Caller& caller = request.caller;
  const absl::Status valid = LoadSettings(caller.settings, {}).error;
  const absl::StatusOr<std::string> path =
      valid.ok() ? HookPath(caller.settings, caller.env) : valid;
  return path.ok() ? Print(*path + "\n") : PrintError(path.status());
}

int RunCommand(const Request& request) {
  if (request.operands.empty())
    return PrintError(absl::InvalidArgumentError("run takes a command: cushim run -- COMMAND"));
  return WithSetup(request,
                   [&](const os::Environment& env) { return RunAndReport(request.operands, env); });
}

int ShellenvCommand(const Request& request) {
  return WithSetup(request, [](const os::Environment& env) {
    return Print(ShellCommands(os::Environment::Inherited(), env));
  });
}

}  // namespace cushim
