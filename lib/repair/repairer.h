// Gathers what one command needs, run by run, and keeps the plan for it. The launcher, `explain`,
// `audit` and `compdb` all repair through this class, so that they cannot disagree.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/diagnose/need.h"
#include "lib/locate/library.h"
#include "lib/plan/plan.h"
#include "lib/repair/context.h"
#include "lib/repair/dry_run.h"
#include "lib/repair/scope.h"
#include "lib/repair/supply.h"
#include "lib/report/finding.h"
#include "lib/state/repairs.h"
#include "lib/state/views.h"

namespace cushim {

class Repairer {
 public:
  Repairer(Context& context, const Invocation& invocation, ViewStore::Lifetime lifetime)
      : scope_(context, invocation), views_(context.env(), lifetime) {}

  Scope& scope() { return scope_; }

  // Looks for other copies, and under conflict=override plans to beat them.
  void CheckConflicts();

  // inject=always: plans for what the command might need.
  void Anticipate();

  // Plans an earlier repair again. False, with nothing planned, if an install has changed.
  bool Recall(const Repair& repair);

  // Drops what Recall and Learn have planned.
  void Unlearn();

  // Plans for what a failed run's diagnostics show. Returns whether the plan grew.
  bool Learn(std::string_view diagnostics);

  // The plan so far, with its views in place.
  absl::StatusOr<Plan> Prepare();

  // Errors for the needs that could not be met, and conflicts as the settings rank them.
  Findings findings() const;

  // Whether the command must not be run.
  bool blocked() const;

 private:
  bool Accept(Answer answer);
  bool MeetHeaders(const Need& need);
  bool IsSkipped(const Library& library);
  bool MeetLink(const Library& library, const Needs& needs);
  const Supply* SupplyOf(const Library& library, bool headers) const;
  void HideOtherCopies(Supply& toolkit);

  Scope scope_;
  ViewStore views_;
  std::vector<Supply> supplies_;
  Needs link_needs_;
  std::optional<std::vector<Include>> included_;  // By the last run, if that has been asked.
  Findings conflicts_;
  Findings shadows_;
  Findings problems_;
  bool cannot_override_ = false;
};

}  // namespace cushim
