#include "lib/launch/remember.h"

#include <string>

#include "absl/algorithm/container.h"
#include "lib/command/purpose.h"
#include "lib/launch/messages.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/resolve/neighbours.h"
#include "lib/state/choices.h"

namespace cushim {
namespace {

Repair RepairOf(const Plan& plan, const Invocation& invocation, const Resolver& resolver) {
  Repair repair = {IdentityOf(invocation, resolver.env()),
                   invocation.directory,
                   TargetOf(invocation),
                   invocation.output,
                   invocation.sources.empty() ? "" : invocation.sources[0],
                   invocation.command};
  for (const Addition& addition : plan.additions) {
    const FixSite site = FixSiteOf(resolver.build(), repair.target, addition.install, &invocation);
    repair.items.push_back({addition.need, addition.install.Fingerprint(), addition.words(),
                            DescribeAddition(addition), PermanentFix(addition, site)});
  }
  return repair;
}

}  // namespace

std::optional<Repair> RecallRepair(const Invocation& invocation, const os::Environment& env,
                                   const BuildState& state) {
  // A link depends on its objects, which may have been mended since.
  std::optional<Repair> repair = invocation.links() ? std::nullopt : LoadRepair(state, invocation);
  if (!repair || repair->identity.empty() || repair->identity != IdentityOf(invocation, env))
    return std::nullopt;
  return repair;
}

void StoreOutcome(const Outcome& outcome, const Invocation& invocation, const Resolver& resolver,
                  BuildState& state) {
  const bool keep_earlier = outcome.blocked || !IsHeard(invocation);
  const auto is_news = [&](const Choice& choice) {
    const Choice* stored = FindChoice(resolver.stored(), *choice.resolution.install.library);
    return !choice.resolution.is_stored || stored == nullptr || choice.use > stored->use;
  };
  if (absl::c_any_of(outcome.uses, is_news))
    StoreChoices(outcome.uses, resolver.stored(), keep_earlier, state);
  const bool used_any =
      absl::c_any_of(outcome.uses, [](const Choice& choice) { return choice.use != Use::kUnused; });
  if (const std::string top =
          used_any && !resolver.build().is_cmake ? TopMakeDirectory(resolver.env()) : "";
      !top.empty()) {
    BuildState top_state({top}, resolver.env());
    StoreChoices(outcome.uses, LoadChoices(top_state), keep_earlier, top_state);
  }

  if (!outcome.succeeded) return;
  if (outcome.plan.additions.empty()) return ForgetRepair(state, invocation);
  SaveRepair(state, invocation, RepairOf(outcome.plan, invocation, resolver));
}

}  // namespace cushim
