// The commands that set a build up to use cushim.
#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_join.h"
#include "absl/strings/string_view.h"
#include "lib/build/generated.h"
#include "lib/command/chain.h"
#include "lib/command/compiler.h"
#include "lib/finding/finding.h"
#include "lib/launch/launch.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/supervisor.h"
#include "lib/os/writing.h"
#include "lib/reports/caller.h"
#include "lib/reports/doctor/failed_configure.h"
#include "lib/settings/settings.h"
#include "lib/setup/account.h"
#include "lib/setup/build_tools.h"
#include "lib/setup/existing_build.h"
#include "lib/setup/hook.h"
#include "lib/setup/keep.h"
#include "lib/setup/meson.h"
#include "lib/setup/setup.h"
#include "lib/setup/uptake.h"
#include "lib/state/compile_log.h"
#include "lib/state/journal.h"
#include "lib/state/last_run.h"
#include "lib/util/path.h"
#include "lib/util/pattern.h"
#include "lib/util/status.h"
#include "lib/util/text.h"
#include "shim/commands.h"

namespace cushim {
namespace {

// Whether the command may hide what the launcher prints, as pip does. Only compilers and build
// tools are known to show it all.
bool MayHideOutput(const Words& command) {
  const absl::string_view name = Basename(command[0]);
  if (IsOneOf(name, {"make", "gmake", "ninja"}) || IsBuildTool(name)) return false;
  const bool is_compiler = IsWrapper(name) || IdentifyCompiler(name) || IsCushim(command[0]);
  return !is_compiler;
}

// Warns of each library that the project has not taken, now that `command` has configured `dir`.
// Returns the build's commands; none if they cannot be read.
std::vector<Invocation> CheckConfigured(const Words& command, const std::string& dir,
                                        const Setup& setup) {
  absl::StatusOr<Resolver> resolver = OpenResolver({.env = setup.env}, OpenBuild(dir));
  if (!resolver.ok()) return {};
  const absl::StatusOr<std::vector<CompilerCall>> calls =
      GeneratedCalls(resolver->build(), setup.env);
  if (!calls.ok()) return {};
  std::vector<Invocation> commands = ParseCalls(*calls, setup.env);
  const std::string arguments = absl::StrJoin(command, " ");
  const auto is_given = [&](const std::string& name) {
    return HasMatch(arguments, absl::StrCat("-D ?", name, "[:=]"));
  };
  // A switch that this very command sets is the user's choice, even if it is the default too.
  for (const NotTaken& library : LibrariesNotTaken(commands, *resolver)) {
    if (absl::c_none_of(library.switches_off, is_given))
      os::WriteAll(os::kStderr, LauncherLines(library.finding));
  }
  return commands;
}

// Runs `command`, which is the `given` one as adapted for its tool, with a journal in which its
// compiles note what happens. Then prints the warnings and the summary. Fails only if the command
// could not be started.
absl::StatusOr<os::Attempt> RunWithJournal(const Words& given, const os::Program& command,
                                           os::Environment env, const Setup& setup, bool is_quiet) {
  const int64_t started = os::FileClock();
  ASSIGN_OR_RETURN(const os::TemporaryDirectory directory,
                   os::TemporaryDirectory::Create(env.TemporaryDirectory(), "cushim-"));
  env.Set(kJournalVariable, directory.path());
  const Journal journal(env);
  if (MayHideOutput(given)) journal.MarkOutputHidden();
  // A line without a source marks the start of the run, which may go on to compile nothing.
  LogCompile({.build = journal.build()}, env);

  const bool has_title =
      os::IsTerminal(os::kStderr) && !IsOneOf(env.Get("TERM"), {"dumb", "linux"});
  std::optional<TitleProgress> progress;
  const auto start_progress = [&] {
    if (has_title && !is_quiet && MayHideOutput(given)) progress.emplace(journal);
  };
  os::Supervisor supervisor({.hold_output = false, .hold_errors = false});
  ASSIGN_OR_RETURN(os::Attempt attempt, supervisor.Run(command, env, start_progress));
  progress.reset();

  KeepMesonsNvcc(given);
  os::WriteAll(os::kStderr, WarningsOfRun(given, journal, env));
  UpdateLastRun(os::WorkingDirectory(), journal, env);
  std::vector<Invocation> configured;
  if (attempt.succeeded()) {
    const std::string dir = DirectoryConfiguredBy(given, started);
    if (!dir.empty()) configured = CheckConfigured(given, dir, setup);
  }
  if (!is_quiet) os::WriteAll(os::kStderr, AccountOfRun(setup, journal, configured));
  return attempt;
}

// Runs the command in the set-up, explains a configure step that has failed, and returns the exit
// status. If cushim is disabled or cannot watch the command, the command replaces this process.
int RunAndReport(const Words& given, const Setup& setup, const Caller& caller) {
  const int64_t started = os::FileClock();
  Words command = given;
  os::Environment env = setup.env;
  const std::string file = env.FindProgram(command[0]);
  // A link to cmake or meson adapts the command itself.
  if (!IsCompilerLink(file)) AdaptBuildTool(command, env);
  const Settings settings = LoadSettings(caller.settings, caller.env);
  if (settings.disabled) return ExecCommand(command, env);

  const bool is_quiet = settings.verbosity == Settings::Verbosity::kQuiet;
  const absl::StatusOr<os::Attempt> attempt =
      RunWithJournal(given, {file, command}, env, setup, is_quiet);
  if (!attempt.ok()) return ExecCommand(command, env);
  // Nothing is retried here: the test is for an ordinary failure, as opposed to a signal.
  if (attempt->can_retry()) {
    for (const Finding& cause : CauseOfFailedConfigure(given, started, caller))
      os::WriteAll(os::kStderr, LauncherLines(cause));
  }
  return attempt->ExitStatus();
}

// Makes the set-up and prints its findings. Unless one of them is an error, returns what `use`
// does.
int WithSetup(const Request& request, absl::FunctionRef<int(const Setup&)> use) {
  const absl::StatusOr<Setup> setup =
      SetUp(request.caller.settings, request.caller.env, request.operands);
  if (!setup.ok()) return PrintError(setup.status());
  for (const Finding& finding : setup->findings) os::WriteAll(os::kStderr, LauncherLines(finding));
  const auto is_error = [](const Finding& finding) { return finding.severity == Severity::kError; };
  if (absl::c_any_of(setup->findings, is_error)) return kExitFindings;
  return use(*setup);
}

}  // namespace

int CMakeHookCommand(const Request& request) {
  const Caller& caller = request.caller;
  // The hook records only the settings on the command line, so only those are checked.
  const absl::Status error = LoadSettings(caller.settings, {}).error;
  if (!error.ok()) return PrintError(error);
  const absl::StatusOr<std::string> path = HookPath(caller.settings, caller.env);
  if (!path.ok()) return PrintError(path.status());
  return Print(*path + "\n");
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
