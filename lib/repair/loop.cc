#include "lib/repair/loop.h"

#include <exception>
#include <utility>

#include "lib/locate/exported.h"
#include "lib/repair/repairer.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

class RepairLoop {
 public:
  RepairLoop(Resolver& resolver, const Invocation& invocation, const LoopOptions& options)
      : settings_(resolver.settings()),
        has_presented_(!resolver.env().Get(kPresentedVariable).empty()),
        invocation_(invocation),
        options_(options),
        repairer_(resolver, invocation, options.views) {}

  Outcome Run(Runner& runner) {
    const bool up_front = settings_.inject == Settings::Inject::kAlways;
    // A check that can only lead to a warning waits until the compiler is running.
    if (up_front || has_presented_ || settings_.conflict != Settings::Conflict::kWarn ||
        options_.most_runs == 0)
      CheckConflicts();
    if (up_front) repairer_.Anticipate();
    repairer_.AddRunPaths();
    outcome_.recalled =
        !up_front && options_.remembered != nullptr && repairer_.Recall(*options_.remembered);

    std::optional<Outcome> with_remembered;
    for (size_t run = 0; Replan() && !repairer_.blocked() && run < options_.most_runs; ++run) {
      // The remembered repair is still needed, so the error that it ended in is the real one.
      if (with_remembered && CommandFor(outcome_) == CommandFor(*with_remembered)) {
        outcome_ = *std::move(with_remembered);
        break;
      }
      absl::StatusOr<Runner::Result> result =
          runner.Run(outcome_.plan, [this] { CheckConflicts(); });
      outcome_.fault.Update(result.status());
      if (!result.ok()) break;
      outcome_.attempt = run;
      outcome_.succeeded = result->succeeded;
      outcome_.diagnostics = std::move(result->diagnostics);
      if (result->succeeded || !result->can_retry || up_front) break;
      if (repairer_.Learn(outcome_.diagnostics)) continue;
      if (!std::exchange(outcome_.recalled, false)) break;
      // It may be the very cause. If it is not, a run without it soon stops at the missing header.
      with_remembered = outcome_;
      repairer_.Unlearn();
    }
    outcome_.findings = repairer_.findings();
    outcome_.uses = repairer_.uses();
    outcome_.blocked = repairer_.blocked();
    return std::move(outcome_);
  }

 private:
  void CheckConflicts() noexcept {
    if (!options_.check_conflicts || std::exchange(checked_, true)) return;
    try {
      repairer_.CheckConflicts();
    } catch (const std::exception& error) {
      outcome_.fault = absl::InternalError(error.what());
    }
  }

  bool Replan() {
    absl::StatusOr<Plan> plan = repairer_.Prepare();
    outcome_.fault.Update(plan.status());
    if (plan.ok()) outcome_.plan = *std::move(plan);
    return outcome_.fault.ok();
  }

  Words CommandFor(const Outcome& outcome) const {
    return ApplyPlan(outcome.plan, invocation_.command);
  }

  const Settings& settings_;
  bool has_presented_;
  const Invocation& invocation_;
  const LoopOptions& options_;
  Repairer repairer_;
  Outcome outcome_;
  bool checked_ = false;
};

}  // namespace

Outcome RunRepairLoop(Resolver& resolver, const Invocation& invocation, Runner& runner,
                      const LoopOptions& options) {
  return RepairLoop(resolver, invocation, options).Run(runner);
}

}  // namespace cushim
