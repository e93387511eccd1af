#include "lib/repair/dry_runner.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/command/compiler.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/locate/library.h"
#include "lib/os/process.h"
#include "lib/repair/dry_run.h"
#include "lib/repair/plan.h"
#include "lib/resolve/command_lookup.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

// The message that g++ should have given for the first include that it skipped.
std::string SkippedInclude(absl::string_view preprocessed, const Plan& plan,
                           CommandLookup& lookup) {
  for (const auto& [header, place] : KnownIncludes(preprocessed)) {
    const Library* library = LibraryOfHeader(header);
    const bool supplied = absl::c_any_of(
        plan.additions, [&](const Addition& addition) { return addition.need.library == library; });
    if (library->kind == Kind::kStandalone && !supplied && !FindHeader(lookup.order(), header)) {
      return absl::StrCat(place, ":1: fatal error: ", header, ": No such file or directory\n");
    }
  }
  return "";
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
    Result result = {.succeeded = run.succeeded, .diagnostics = WithoutEscapes(run.errors)};
    if (run.succeeded && watch_includes_) {
      lookup_.AskCompiler();
      result.diagnostics = SkippedInclude(run.output, plan, lookup_);
      result.succeeded = result.diagnostics.empty();
    }
    LogScanner scanner;
    if (!result.succeeded) scanner.AddText(result.diagnostics);
    Append(failures_, scanner.failures());
    return result;
  }

  const std::vector<Failure>& failures() const { return failures_; }

 private:
  CommandLookup lookup_;
  bool watch_includes_;
  std::vector<Failure> failures_;
};

}  // namespace

absl::StatusOr<DryRunOutcome> RepairInDryRuns(Resolver& resolver, const Invocation& invocation,
                                              const DryRunOptions& options) {
  DryRunner runner(resolver, invocation, options.watch_includes);
  Outcome outcome = RunRepairLoop(resolver, invocation, runner,
                                  {.views = options.views, .most_runs = options.most_runs});
  RETURN_IF_ERROR(outcome.fault);
  return DryRunOutcome{std::move(outcome), runner.failures()};
}

absl::StatusOr<Invocation> ParseAndLocate(const Words& command, const os::Environment& env,
                                          const std::string& directory, Detail detail) {
  absl::StatusOr<Invocation> invocation = ParseInvocation(command, env, directory, detail);
  if (!invocation.ok()) return invocation;
  Locate(invocation->compiler, env, directory);
  if (invocation->compiler.file.empty()) {
    return absl::NotFoundError(absl::StrCat("the compiler ", command[0], " is not there"));
  }
  return invocation;
}

}  // namespace cushim
