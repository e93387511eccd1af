// The repair loop: run a command, learn from its failure, and run it again for as long as that
// helps. The launcher, every report and the golden tests go through it, so that they cannot
// disagree.
#pragma once

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/locate/need.h"
#include "lib/repair/plan.h"
#include "lib/repair/view_store.h"
#include "lib/resolve/resolver.h"
#include "lib/state/choices.h"
#include "lib/state/repairs.h"

namespace cushim {

// Makes attempts at one command: for real, as a dry run, or from a script in a test.
class Runner {
 public:
  struct Result {
    bool succeeded = false;
    bool can_retry = true;
    std::string diagnostics;
    Needs needs;  // What the command lacks, if the runner knows that without the diagnostics.
  };

  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  // Runs the command with `plan`, and must call `meanwhile` once it has started. An error means
  // that the command did not start.
  virtual absl::StatusOr<Result> Run(const Plan& plan, absl::FunctionRef<void()> meanwhile) = 0;
};

struct LoopOptions {
  ViewStore::Lifetime views = ViewStore::Lifetime::kTemporary;
  const Repair* remembered = nullptr;  // The repair to start with, if still needed.
  // If the last run that is allowed shows a need, the outcome's plan meets it but is untried.
  size_t most_runs = SIZE_MAX;
  bool check_conflicts = true;
};

struct Outcome {
  Plan plan;
  Findings findings;
  Choices uses;
  std::optional<size_t> attempt;  // The run that counts, from 0; empty if there was none.
  bool succeeded = false;
  std::string diagnostics;
  Needs unmet;            // What the last run seemed to lack.
  bool blocked = false;   // A conflict stops the command.
  bool recalled = false;  // The plan is the remembered one.
  absl::Status fault;     // A failure of cushim's own, and not of the command.
};

Outcome RunRepairLoop(Resolver& resolver, const Invocation& invocation, Runner& runner,
                      const LoopOptions& options);

// Runs nothing and creates nothing. The outcome has the command's conflicts, and the plan that
// overrides them.
Outcome CheckConflicts(Resolver& resolver, const Invocation& invocation);

}  // namespace cushim
