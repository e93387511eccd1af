#include "lib/launch/repaired_command.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "lib/build/build.h"
#include "lib/command/purpose.h"
#include "lib/launch/header_tests.h"
#include "lib/launch/messages.h"
#include "lib/launch/object_headers.h"
#include "lib/launch/remember.h"
#include "lib/locate/run_variables.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/repair/effects.h"
#include "lib/repair/run_path.h"
#include "lib/resolve/supplied.h"

namespace cushim {
namespace {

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

// Whether the addition only completes the work of `run`, and so is neither printed nor stored as a
// repair. That goes for a run path, and for an override without the setting conflict=override.
bool IsPartOfRun(const Addition& addition, const Settings& settings) {
  if (addition.need.is_override()) return settings.conflict != Settings::Conflict::kOverride;
  return addition.need.kind == Need::Kind::kRunPath;
}

}  // namespace

RepairedCommand::RepairedCommand(const LaunchRequest& request, int64_t start_us)
    : request_(request),
      invocation_(request.invocation),
      start_us_(start_us),
      resolver_(request.settings, request.env, OpenBuild(invocation_.directory),
                /*reuse_stored=*/true),
      state_(resolver_.state()),
      records_(state_, request.env),
      runner_(request, state_) {}

absl::Status RepairedCommand::Run() {
  started_ = os::FileClock();
  remembered_ = RecallRepair(invocation_, request_.env, records_);
  LoopOptions options = {.views = ViewStore::Lifetime::kBuild,
                         .check_conflicts = !IsProbe(invocation_)};
  if (remembered_) options.remembered = &*remembered_;
  outcome_ = RunRepairLoop(resolver_, invocation_, runner_, options);
  if (!outcome_.attempt && !outcome_.blocked) return outcome_.fault;
  if (outcome_.attempt) runner_.attempt(*outcome_.attempt).Show();
  if (const std::optional<Finding> killed = runner_.out_of_memory())
    outcome_.findings.push_back(*killed);
  return absl::OkStatus();
}

void RepairedCommand::Verify() {
  if (!outcome_.succeeded) return;
  const Plan& plan = outcome_.plan;
  CommandLookup lookup(resolver_, invocation_);
  if (outcome_.recalled && remembered_) {
    effects_ = remembered_->effects;
  } else {
    effects_ = EffectsOf(plan, lookup, started_);
  }
  if (const std::optional<Finding> mixed = CheckHeaderTests(lookup, plan, effects_.changed_tests)) {
    Withdraw(*mixed);
    return;
  }
  NoteObjectHeaders(lookup, plan, runner_.included(), records_);
  if (std::optional<Finding> path = MachinePathInWheel(plan, invocation_))
    outcome_.findings.push_back(*std::move(path));
}

// Makes a command that has succeeded fail after all. Its outputs are deleted, so that they go into
// no program.
void RepairedCommand::Withdraw(const Finding& reason) {
  for (const std::string& output : OutputsOf(invocation_)) {
    if (os::IsFile(output)) os::Remove(output);
  }
  outcome_.findings.push_back(reason);
  outcome_.succeeded = false;
  outcome_.blocked = true;
  outcome_.attempt.reset();
}

void RepairedCommand::Record() {
  const std::vector<Repair::Item> supplied =
      SuppliedItems(invocation_, outcome_.plan, request_.env);
  std::erase_if(outcome_.plan.additions,
                [&](const Addition& addition) { return IsPartOfRun(addition, request_.settings); });
  PrintOutcome(outcome_, invocation_, resolver_, state_);

  StoreInstallsUsed(outcome_, invocation_, resolver_, state_);
  LoggedCompile logged = runner_.logged();
  if (outcome_.succeeded) {
    StoreRepair(outcome_, effects_, supplied, invocation_, resolver_, records_);
  } else {
    logged = {.result = LoggedCompile::Result::kFailed, .memory = logged.memory};
  }
  StoreCompile(logged, invocation_, start_us_, request_.env, records_);
}

void RepairedCommand::RecordProbeRepairs() {
  StoreProbeRepairs(outcome_, invocation_, request_.env);
}

int RepairedCommand::ExitStatus() {
  // No attempt counts if a conflict has stopped the command, or Withdraw has taken it back.
  if (!outcome_.attempt) return 1;
  return runner_.attempt(*outcome_.attempt).ExitStatus();
}

}  // namespace cushim
