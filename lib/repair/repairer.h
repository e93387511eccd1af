// Gathers what one command needs, run by run, and keeps the plan for it. The repair loop drives it.
#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/locate/half.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/locate/resolution.h"
#include "lib/repair/conflicts.h"
#include "lib/repair/dry_run.h"
#include "lib/repair/plan.h"
#include "lib/repair/remedy.h"
#include "lib/repair/view_store.h"
#include "lib/resolve/command_lookup.h"
#include "lib/resolve/resolver.h"
#include "lib/state/choices.h"
#include "lib/state/objects.h"
#include "lib/state/repairs.h"

namespace cushim {

class Repairer {
 public:
  Repairer(Resolver& resolver, const Invocation& invocation, ViewStore::Lifetime lifetime)
      : lookup_(resolver, invocation), views_(resolver.build(), resolver.env(), lifetime) {}

  // Looks for other copies, and under conflict=override plans to beat them.
  void CheckConflicts();

  // inject=always: plans for what the command might need.
  void Anticipate();

  // Plans the run paths that a link needs although it would succeed without them.
  void AddRunPaths();

  // Plans the headers of an earlier repair again. False, with nothing planned, if an install has
  // changed or if the repair has no headers that the plan lacks.
  bool Recall(const Repair& repair);

  // Plans for what a failed run seemed to lack. Returns whether the plan grew.
  bool Learn(const Needs& needs);

  // The plan so far, with its views in place.
  absl::StatusOr<Plan> Prepare();
  void StopCreatingViews() { views_.StopCreating(); }

  // Errors for the needs that could not be met, and conflicts as the settings rank them.
  Findings findings() const;

  // Whether the command must not be run.
  bool blocked() const;

  // The installs that the command was found to use, or to have at its disposal.
  const Choices& uses() const { return uses_; }

 private:
  // Each Meet function plans for a need, and returns whether the plan grew.
  bool MeetOverride(const Need& need);
  bool MeetHeaders(const Need& need);
  bool MeetLink(const Library& library, const Needs& needs);
  bool MeetFromToolkit(const Need& need);
  bool MeetNeedsOf(const Library& library, const Needs& needs);

  void AnticipateHeaders(const Library& library);
  void AnticipateLink(const Library& library);

  // Takes the answer's remedy into the plan, or notes its problem. Returns whether the plan grew.
  bool Accept(RemedyResult answer);
  void CheckCudaMajors();
  void NoteUse(const Resolution& resolution, Use use);

  // The remedy that adds this half of the library; null if there is none, or only a run path.
  const Remedy* RemedyOf(const Library& library, Half half) const;
  // Whether the plan already adds the include directory of `remedy`.
  bool HasDirectoryOf(const Remedy& remedy) const;
  // Whether the sources have an #include of one of the library's headers, as a dry run shows. False
  // if the plan already adds those headers.
  bool HasSkippedInclude(const Library& library);
  bool AffectsCommand(const Shadow& shadow) const;
  HeadersUsed HeadersOfSources(const Library& library);
  void HideOtherCopies(Remedy& toolkit);

  CommandLookup lookup_;
  ViewStore views_;
  std::vector<Remedy> remedies_;
  Needs link_needs_;  // Those of all runs so far, whether or not they were met.
  Choices uses_;
  std::optional<std::vector<IncludeLine>> included_;  // By the last run, if that has been asked.
  Findings conflicts_;
  std::vector<Shadow> shadows_;  // Those that the plan does not override.
  Findings problems_;            // Why needs stay unmet. Learn starts this list afresh.
  bool cannot_override_ = false;
};

}  // namespace cushim
