#include "lib/reports/dry_runner.h"

#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "lib/command/search_order.h"
#include "lib/locate/library.h"
#include "lib/locate/need.h"
#include "lib/os/process.h"
#include "lib/repair/diagnostics.h"
#include "lib/repair/dry_run.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// g++ 12 reports no error for an #include of a missing header if a __has_include has already looked
// for it. This finds the first such include in the preprocessor's output.
std::optional<NeedSite> SkippedInclude(absl::string_view preprocessed, const Plan& plan,
                                       CommandLookup& lookup) {
  for (const auto& [header, place] : KnownIncludes(preprocessed)) {
    const Library* library = LibraryOfHeader(header);
    const bool is_planned = absl::c_any_of(
        plan.additions, [&](const Addition& addition) { return addition.need.library == library; });
    if (library->is_standalone() && !is_planned && !FindHeader(lookup.order(), header)) {
      return NeedSite{{library, Need::Kind::kHeader, header}, {place}};
    }
  }
  return std::nullopt;
}

class DryRunner : public Runner {
 public:
  DryRunner(Resolver& resolver, const Invocation& invocation, bool watch_includes)
      : lookup_(resolver, invocation),
        watch_includes_(watch_includes && invocation.only_compiles()) {}

  absl::StatusOr<Result> Run(const Plan& plan, absl::FunctionRef<void()> meanwhile) override {
    ASSIGN_OR_RETURN(const os::Captured run,
                     DryRun(lookup_.invocation(), plan, watch_includes_, lookup_.resolver().env()));
    meanwhile();
    if (!run.succeeded) {
      Append(failures_, NeedSitesIn(run.errors));
      return Result{.diagnostics = WithoutEscapes(run.errors)};
    }
    if (!watch_includes_) return Result{.succeeded = true};
    lookup_.AskCompiler();
    const std::optional<NeedSite> skipped = SkippedInclude(run.output, plan, lookup_);
    if (!skipped) return Result{.succeeded = true};
    failures_.push_back(*skipped);
    return Result{.needs = {skipped->need}};
  }

  const std::vector<NeedSite>& failures() const { return failures_; }

 private:
  CommandLookup lookup_;
  bool watch_includes_;
  std::vector<NeedSite> failures_;
};

}  // namespace

bool HasFailureFor(const Library* library, const std::vector<NeedSite>& failures) {
  return absl::c_any_of(failures,
                        [&](const NeedSite& failure) { return failure.need.library == library; });
}

absl::StatusOr<DryRunOutcome> RepairInDryRuns(Resolver& resolver, const Invocation& invocation,
                                              const DryRunOptions& options) {
  DryRunner runner(resolver, invocation, options.watch_includes);
  Outcome outcome = RunRepairLoop(resolver, invocation, runner,
                                  {.views = options.views, .most_runs = options.most_runs});
  RETURN_IF_ERROR(outcome.fault);
  return DryRunOutcome{std::move(outcome), runner.failures()};
}

}  // namespace cushim
