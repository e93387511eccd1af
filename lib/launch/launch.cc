#include "lib/launch/launch.h"

#include <exception>
#include <optional>
#include <utility>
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
#include "lib/finding/finding.h"
#include "lib/launch/cache_order.h"
#include "lib/launch/compiler_runner.h"
#include "lib/launch/header_tests.h"
#include "lib/launch/messages.h"
#include "lib/launch/object_headers.h"
#include "lib/launch/remember.h"
#include "lib/locate/need.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/writing.h"
#include "lib/repair/effects.h"
#include "lib/repair/loop.h"
#include "lib/repair/plan.h"
#include "lib/repair/run_path.h"
#include "lib/repair/view_store.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/resolve/supplied.h"
#include "lib/state/build_state.h"
#include "lib/state/compile_log.h"
#include "lib/state/repairs.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// As a shell reports them.
constexpr int kNotExecutable = 126;
constexpr int kNotFound = 127;

// Far more than any real chain of launchers, caches and wrappers has.
constexpr int kDeepestNesting = 12;

// The status to exit with; empty if the command is still to be run, as it was given.
using Launched = absl::StatusOr<std::optional<int>>;

// Makes a command that has succeeded fail after all, so that its outputs go into no program.
void Withdraw(const Invocation& invocation, const Finding& reason, Outcome& outcome) {
  for (const std::string& output : OutputsOf(invocation)) {
    if (os::IsFile(output)) os::Remove(output);
  }
  outcome.findings.push_back(reason);
  outcome.succeeded = false;
  outcome.blocked = true;
  outcome.attempt.reset();
}

// What the command has from `run`, unless the plan puts another install ahead of that.
std::vector<Repair::Item> SuppliedItems(const Invocation& invocation, const Plan& plan,
                                        const os::Environment& env) {
  std::vector<Repair::Item> items;
  if (env.Get(kSuppliedVariable).empty()) return items;
  for (const Library& library : Libraries()) {
    const bool is_overridden = absl::c_any_of(plan.additions, [&](const Addition& addition) {
      return addition.need.library == &library && addition.need.is_override();
    });
    const std::optional<Repair::Item> item = SuppliedTo(invocation, library, env);
    if (item && !is_overridden) items.push_back(*item);
  }
  return items;
}

Launched RunAndRepair(Chain& chain, bool came_by_link) {
  const int64_t start_us = absl::ToUnixMicros(absl::Now());
  const Settings settings = LoadSettings(chain.settings, chain.env);
  absl::StatusOr<Invocation> invocation =
      ParseInvocation(chain.command, chain.env, os::WorkingDirectory());
  const auto as_given = [&](absl::string_view reason) {
    PrintTrace(settings,
               absl::StrCat("running as given, because ", reason, ": ", ShellJoin(chain.command)));
    return std::nullopt;
  };
  if (!invocation.ok()) return as_given(invocation.status().message());
  const bool may_run_cushim_again = came_by_link || invocation->is_nvcc() ||
                                    invocation->compiler.is_mpi ||
                                    chain.env.IsSet(kExportedVariable);
  if (may_run_cushim_again) chain.env.Set(kActiveVariable, "1");
  if (const auto reason = ReasonToRunAsGiven(settings, *invocation))
    return as_given(Describe(*reason));
  // Some configure checks take any word on standard error for a failure.
  const bool is_probe = IsProbe(*invocation);
  if (!settings.error.ok()) return is_probe ? Launched(std::nullopt) : settings.error;
  Locate(invocation->compiler, chain.env, invocation->directory);
  if (invocation->compiler.file.empty() && chain.wrappers.empty()) return std::nullopt;
  // If a cache in front cannot preprocess the file, it runs the real compile without storing it.
  if (invocation->mode == Mode::kPreprocess && IsInsideCache(chain.env)) return std::nullopt;

  ASSIGN_OR_RETURN(const CompilerCache cache,
                   CacheOf(chain.wrappers, *invocation, settings, chain.env));
  const LaunchRequest request = {settings, chain.env, *invocation, chain.wrappers, cache};
  Resolver resolver(settings, chain.env, OpenBuild(invocation->directory), /*reuse_stored=*/true);
  BuildState state = resolver.state();
  CompilerRunner runner(request, state);
  const int64_t started = os::FileClock();
  const std::optional<Repair> remembered = RecallRepair(*invocation, chain.env, state);
  Outcome outcome = RunRepairLoop(resolver, *invocation, runner,
                                  {.views = ViewStore::Lifetime::kBuild,
                                   .remembered = remembered ? &*remembered : nullptr,
                                   .check_conflicts = !is_probe});
  if (!outcome.attempt && !outcome.blocked) return outcome.fault;

  if (outcome.attempt) runner.attempt(*outcome.attempt).Show();
  if (is_probe) {
    StoreProbe(outcome, *invocation, chain.env);
    return outcome.attempt ? runner.attempt(*outcome.attempt).ExitStatus() : 1;
  }

  if (const std::optional<Finding> killed = runner.out_of_memory())
    outcome.findings.push_back(*killed);
  RepairEffects effects;
  if (outcome.succeeded) {
    CommandLookup lookup(resolver, *invocation);
    effects = outcome.recalled ? remembered->effects : EffectsOf(outcome.plan, lookup, started);
    if (auto mixed = CheckHeaderTests(lookup, outcome.plan, effects.changed_tests)) {
      Withdraw(*invocation, *mixed, outcome);
    } else {
      NoteObjectHeaders(lookup, outcome.plan, runner.included(), state);
      if (auto path = MachinePathInWheel(outcome.plan, *invocation))
        outcome.findings.push_back(*std::move(path));
    }
  }
  const std::vector<Repair::Item> supplied = SuppliedItems(*invocation, outcome.plan, chain.env);
  // A run path, or an override that the user did not ask for, only completes the work of `run`.
  const bool asked_for_overrides = settings.conflict == Settings::Conflict::kOverride;
  std::erase_if(outcome.plan.additions, [&](const Addition& addition) {
    return addition.need.kind == Need::Kind::kRunPath ||
           (addition.need.is_override() && !asked_for_overrides);
  });
  PrintOutcome(outcome, *invocation, resolver, state);
  StoreOutcome(outcome, effects, supplied, *invocation, resolver, state);
  LoggedCompile logged = runner.logged();
  if (!outcome.succeeded)
    logged = {.result = LoggedCompile::Result::kFailed, .memory = logged.memory};
  StoreCompile(logged, *invocation, start_us, chain.env);
  return outcome.attempt ? runner.attempt(*outcome.attempt).ExitStatus() : 1;
}

// The cushim above has repaired the command already.
Launched RunCached(Chain& chain) {
  const CompilerCache cache = {CompilerCache::Kind::kCcache,
                               std::string(chain.env.Get(kOnlyCacheVariable)), true};
  chain.env.Unset(kOnlyCacheVariable);
  ASSIGN_OR_RETURN(Invocation invocation,
                   ParseInvocation(chain.command, chain.env, os::WorkingDirectory()));
  Locate(invocation.compiler, chain.env, invocation.directory);
  Words fitting;
  for (const char* key : {"memory", "threads"})
    fitting.push_back(absl::StrCat(key, "=", chain.env.Get(SettingVariable(key))));
  const Settings settings = LoadSettings(fitting, {});
  const LaunchRequest request = {settings, chain.env, invocation, chain.wrappers, cache};
  BuildState state(OpenBuild(invocation.directory), chain.env);
  CompilerRunner runner(request, state);
  RETURN_IF_ERROR(runner.Run({}, [] {}).status());
  runner.attempt(0).Show();
  return runner.attempt(0).ExitStatus();
}

}  // namespace

std::optional<PassThrough> ReasonToRunAsGiven(const Settings& settings,
                                              const Invocation& invocation) {
  if (settings.disabled) return PassThrough::kDisabled;
  if (invocation.mode == Mode::kOther) return PassThrough::kNoBuildStep;
  if (!settings.repair_probes && IsProbe(invocation)) return PassThrough::kProbe;
  const auto is_nvccs = [](const std::string& path) { return absl::StrContains(path, "/tmpxft_"); };
  if (absl::c_any_of(invocation.sources, is_nvccs)) return PassThrough::kIntermediateFile;
  return std::nullopt;
}

absl::string_view Describe(PassThrough reason) {
  switch (reason) {
    case PassThrough::kDisabled:
      return "cushim is disabled";
    case PassThrough::kNoBuildStep:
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
  const bool nested = chain.env.IsSet(kActiveVariable);
  const int depth = LeadingNumber(chain.env.Get(kDepthVariable)) + 1;
  // An ordinary compile keeps its environment. In a loop, the second launcher starts the count.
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
    return ExecCommand(Wrap({chain.outer, {os::OwnExecutable()}, chain.settings},
                            Wrap(chain.wrappers, chain.command)),
                       chain.env);
  }
  Launched launched = std::nullopt;
  try {
    if (chain.env.IsSet(kOnlyCacheVariable)) {
      launched = RunCached(chain);
    } else if (!nested) {
      launched = RunAndRepair(chain, route.way == Route::Way::kCompilerLink);
    }
  } catch (const std::exception& error) {
    launched = absl::InternalError(error.what());
  }
  if (!launched.ok())
    PrintMessage(
        absl::StrCat("warning: ", launched.status().message(), "; running the command as given"));
  if (const std::optional<int> status = launched.value_or(std::nullopt)) return *status;
  chain.env.Set(
      kDepthVariable,
      absl::StrCat(depth));  // After the exec, the next launcher cannot tell that it is below one.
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
  std::string file = absl::StrContains(name, '/') ? name : env.FindProgram(name);
  const absl::Status failure = file.empty()
                                   ? absl::NotFoundError(absl::StrCat(name, ": not found on PATH"))
                                   : os::Exec({std::move(file), words}, env);
  PrintMessage(absl::StrCat("error: cannot run ", failure.message()));
  return absl::IsNotFound(failure) ? kNotFound : kNotExecutable;
}

}  // namespace cushim
