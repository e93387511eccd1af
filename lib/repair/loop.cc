#include "lib/repair/loop.h"

#include <exception>
#include <utility>

#include "absl/status/status.h"
#include "lib/locate/run_variables.h"
#include "lib/repair/diagnostics.h"
#include "lib/repair/repairer.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

class RepairLoop {
 public:
  RepairLoop(Resolver& resolver, const Invocation& invocation, const LoopOptions& options)
      : resolver_(resolver),
        invocation_(invocation),
        options_(options),
        injects_always_(resolver.settings().inject == Settings::Inject::kAlways),
        repairer_(resolver, invocation, options.views) {}

  Outcome Run(Runner& runner) {
    // A check that can only lead to a warning waits until the compiler is running.
    if (ConflictsMayChangeTheCommand()) CheckConflicts();
    PlanAhead();
    for (size_t run = 0; run < options_.most_runs; ++run) {
      if (!Replan() || repairer_.blocked()) return Finish();
      const bool may_be_repairable = Attempt(runner, run);
      if (!may_be_repairable) return Finish();
      const bool plan_grew = repairer_.Learn(outcome_.unmet);
      if (!plan_grew) return Finish();
      outcome_.recalled = false;
    }
    Replan();
    return Finish();
  }

  Outcome WithoutRunning() {
    CheckConflicts();
    PlanAhead();
    Replan();
    return Finish();
  }

 private:
  // Whether a conflict could stop the command or add to its plan. That is so under `run` with any
  // setting, because a shadow that `run` caused is always overridden.
  bool ConflictsMayChangeTheCommand() const {
    const bool is_under_run = !resolver_.env().Get(kSuppliedVariable).empty();
    return injects_always_ || is_under_run ||
           resolver_.settings().conflict != Settings::Conflict::kWarn;
  }

  // Plans what is known to be needed before the first run.
  void PlanAhead() {
    if (injects_always_) repairer_.Anticipate();
    repairer_.AddRunPaths();
    if (!injects_always_ && options_.remembered != nullptr) {
      outcome_.recalled = repairer_.Recall(*options_.remembered);
    }
  }

  // Runs the command once and notes the result. Returns whether the command failed in a way that
  // another plan might mend. Under inject=always there is never a second run.
  bool Attempt(Runner& runner, size_t run) {
    absl::StatusOr<Runner::Result> result = runner.Run(outcome_.plan, [this] { CheckConflicts(); });
    outcome_.fault.Update(result.status());
    if (!result.ok()) return false;
    outcome_.attempt = run;
    outcome_.succeeded = result->succeeded;
    outcome_.diagnostics = std::move(result->diagnostics);
    outcome_.unmet = std::move(result->needs);
    if (result->succeeded) return false;
    Append(outcome_.unmet, SuspectedNeeds(outcome_.diagnostics, invocation_, resolver_.env()));
    return result->can_retry && !injects_always_;
  }

  Outcome Finish() {
    // Temporary views end with the loop, so the outcome names those that the launcher would make.
    if (options_.views == ViewStore::Lifetime::kTemporary) {
      repairer_.StopCreatingViews();
      Replan();
    }
    outcome_.findings = repairer_.findings();
    outcome_.uses = repairer_.uses();
    outcome_.blocked = repairer_.blocked();
    return std::move(outcome_);
  }

  // Checks only on the first call. The runner calls this while the compiler is running, so an
  // exception is kept as a fault.
  void CheckConflicts() noexcept {
    if (!options_.check_conflicts || checked_) return;
    checked_ = true;
    try {
      repairer_.CheckConflicts();
    } catch (const std::exception& error) {
      outcome_.fault = absl::InternalError(error.what());
    }
  }

  // Returns false if cushim has had a fault of its own, now or before.
  bool Replan() {
    absl::StatusOr<Plan> plan = repairer_.Prepare();
    outcome_.fault.Update(plan.status());
    if (plan.ok()) outcome_.plan = *std::move(plan);
    return outcome_.fault.ok();
  }

  Resolver& resolver_;
  const Invocation& invocation_;
  const LoopOptions& options_;
  bool injects_always_;
  Repairer repairer_;
  Outcome outcome_;
  bool checked_ = false;
};

}  // namespace

Outcome RunRepairLoop(Resolver& resolver, const Invocation& invocation, Runner& runner,
                      const LoopOptions& options) {
  return RepairLoop(resolver, invocation, options).Run(runner);
}

Outcome CheckConflicts(Resolver& resolver, const Invocation& invocation) {
  return RepairLoop(resolver, invocation, {.views = ViewStore::Lifetime::kUnused}).WithoutRunning();
}

}  // namespace cushim
