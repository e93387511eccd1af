#include "lib/launch/launch.h"

#include <exception>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/build/build.h"
#include "lib/cache/cache.h"
#include "lib/cache/cached_call.h"
#include "lib/command/compiler.h"
#include "lib/command/purpose.h"
#include "lib/launch/aliases.h"
#include "lib/launch/cache_order.h"
#include "lib/launch/compiler_runner.h"
#include "lib/launch/journal.h"
#include "lib/launch/messages.h"
#include "lib/launch/remember.h"
#include "lib/locate/exported.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/repair/loop.h"
#include "lib/repair/plan.h"
#include "lib/resolve/resolver.h"
#include "lib/state/alias.h"
#include "lib/state/build_state.h"
#include "lib/state/repairs.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// As a shell reports them.
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

// The status to exit with; empty if the command is still to be run, as it was given.
using Launched = absl::StatusOr<std::optional<int>>;

Launched RunAndRepair(Chain& chain, bool aliased) {
  const Settings settings = LoadSettings(chain.settings, chain.env);
  absl::StatusOr<Invocation> invocation =
      ParseInvocation(chain.command, chain.env, os::WorkingDirectory());
  // These run a compiler themselves, which may be cushim again.
  if (invocation.ok() && (aliased || invocation->is_nvcc() || invocation->compiler.is_mpi ||
                          chain.env.IsSet(kExportedVariable))) {
    chain.env.Set(kActiveVariable, "1");
  }
  if (const std::string reason = ReasonToRunAsGiven(settings, invocation); !reason.empty()) {
    PrintTrace(settings,
               absl::StrCat("running as given, because ", reason, ": ", ShellJoin(chain.command)));
    return std::nullopt;
  }
  // Some configure checks take any word on standard error for a failure.
  const bool is_probe = IsProbe(*invocation);
  if (!settings.error.ok()) return is_probe ? Launched(std::nullopt) : settings.error;
  Locate(invocation->compiler, chain.env, invocation->directory);
  if (invocation->compiler.file.empty() && chain.wrappers.empty()) return std::nullopt;
  // If a cache in front cannot preprocess the file, it runs the real compile without storing it.
  if (invocation->mode == Mode::kPreprocess && IsInsideCache(chain.env)) return std::nullopt;

  ASSIGN_OR_RETURN(const CompilerCache cache,
                   CacheOf(chain.wrappers, *invocation, settings, chain.env));
  const Job job = {settings, chain.env, *invocation, chain.wrappers, cache};
  Resolver resolver(settings, chain.env, OpenBuild(invocation->directory), /*reuse_stored=*/true);
  BuildState state = resolver.state();
  CompilerRunner runner(job, state);
  const std::optional<Repair> remembered = RecallRepair(*invocation, chain.env, state);
  Outcome outcome = RunRepairLoop(
      resolver, *invocation, runner,
      {.remembered = remembered ? &*remembered : nullptr, .check_conflicts = !is_probe});
  if (!outcome.attempt && !outcome.blocked) return outcome.fault;

  if (outcome.attempt) runner.attempt(*outcome.attempt).Show();
  if (!is_probe) {
    // What only completes the work of `run` is no repair of the build's.
    std::erase_if(outcome.plan.additions, [&](const Addition& addition) {
      return addition.need.completes_run(settings.conflict == Settings::Conflict::kOverride);
    });
    PrintOutcome(outcome, *invocation, resolver, state);
    StoreOutcome(outcome, *invocation, resolver, state);
    AddToJournal(outcome, *invocation, resolver);
  }
  return outcome.attempt ? runner.attempt(*outcome.attempt).ExitStatus() : 1;
}

}  // namespace

std::string ReasonToRunAsGiven(const Settings& settings,
                               const absl::StatusOr<Invocation>& invocation) {
  if (settings.disabled) return "cushim is disabled";
  if (!invocation.ok()) return std::string(invocation.status().message());
  if (invocation->mode == Mode::kOther) return "it neither compiles nor links";
  if (!settings.repair_probes && IsProbe(*invocation)) return "it is a configure probe";
  if (absl::c_any_of(invocation->sources,
                     [](const std::string& path) { return absl::StrContains(path, "/tmpxft_"); })) {
    return "it compiles one of nvcc's intermediate files";
  }
  return "";
}

int Launch(Chain chain, bool aliased) {
  const bool nested = chain.env.IsSet(kActiveVariable);
  aliased = ExpandAliases(chain) || aliased;
  if (chain.command.empty()) {
    PrintMessage("error: there is no command to run");
    return 2;
  }
  if (!chain.outer.empty()) {
    // From the inside, they see one attempt and not each.
    return ExecCommand(Wrap({chain.outer, {os::OwnExecutable()}, chain.settings},
                            Wrap(chain.wrappers, chain.command)),
                       chain.env);
  }
  Launched launched = std::nullopt;
  try {
    if (!nested) launched = RunAndRepair(chain, aliased);
  } catch (const std::exception& error) {
    launched = absl::InternalError(error.what());
  }
  if (!launched.ok())
    PrintMessage(
        absl::StrCat("warning: ", launched.status().message(), "; running the command as given"));
  if (const std::optional<int> status = launched.value_or(std::nullopt)) return *status;
  return ExecCommand(Wrap(chain.wrappers, std::move(chain.command)), chain.env);
}

int LaunchAs(const std::string& alias, const Words& arguments, os::Environment env) {
  absl::StatusOr<Words> words = ExpandAlias(alias, env);
  if (!words.ok()) {
    PrintMessage(absl::StrCat("error: ", words.status().message()));
    return kNotFound;
  }
  Append(*words, arguments);
  return Launch(ParseChain(*std::move(words), std::move(env)), true);
}

int ExecCommand(const Words& words, const os::Environment& env) {
  const std::string& name = words[0];
  std::string file = absl::StrContains(name, '/') ? name : env.FindProgram(name);
  const absl::Status failure = file.empty()
                                   ? absl::NotFoundError(absl::StrCat(name, ": not found on PATH"))
                                   : os::Exec({std::move(file), words}, env);
  PrintMessage(absl::StrCat("error: cannot run ", failure.message()));
  return absl::IsNotFound(failure) ? kNotFound : kNotExecutable;
}

}  // namespace cushim
