#include "lib/repair/rehearsal.h"

#include <string_view>
#include <utility>

#include "lib/command/compiler.h"
#include "lib/command/search_order.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/locate/library.h"
#include "lib/os/process.h"
#include "lib/repair/dry_run.h"
#include "lib/repair/repairer.h"
#include "lib/resolve/command_lookup.h"

namespace cushim {
namespace {

// The message that g++ should have given for the first include that it skipped.
std::string SkippedInclude(std::string_view preprocessed, const Plan& plan, CommandLookup& lookup) {
  for (const auto& [header, place] : KnownIncludes(preprocessed)) {
    const Library* library = LibraryOfHeader(header);
    const bool supplied = AnyOf(
        plan.additions, [&](const Addition& addition) { return addition.need.library == library; });
    if (library->kind == Kind::kStandalone && !supplied && !FindHeader(lookup.order(), header)) {
      return Cat(place, ":1: fatal error: ", header, ": No such file or directory\n");
    }
  }
  return "";
}

}  // namespace

absl::StatusOr<Rehearsal> Rehearse(Resolver& resolver, const Invocation& invocation,
                                   const RehearsalOptions& options) {
  Repairer repairer(resolver, invocation, options.views);
  repairer.CheckConflicts();
  const bool once = resolver.settings().inject_always();
  if (once) repairer.Anticipate();
  Rehearsal rehearsal;
  for (size_t runs = 0;; ++runs) {
    absl::StatusOr<Plan> plan = repairer.Prepare();
    if (!plan.ok()) return plan.status();
    rehearsal.plan = *std::move(plan);
    if (runs == options.most_runs) break;
    const absl::StatusOr<os::Captured> run = DryRun(
        invocation, rehearsal.plan, options.watch_includes && !invocation.links(), resolver.env());
    if (!run.ok()) return run.status();
    rehearsal.succeeded = run->succeeded;
    rehearsal.diagnostics = WithoutEscapes(run->errors);
    if (run->succeeded && options.watch_includes && !invocation.links()) {
      repairer.lookup().AskCompiler();
      rehearsal.diagnostics = SkippedInclude(run->output, rehearsal.plan, repairer.lookup());
      rehearsal.succeeded = rehearsal.diagnostics.empty();
    }
    if (rehearsal.succeeded) break;
    LogScanner scanner;
    scanner.AddText(rehearsal.diagnostics);
    Append(rehearsal.failures, scanner.failures());
    if (once || !repairer.Learn(rehearsal.diagnostics)) break;
  }
  rehearsal.findings = repairer.findings();
  return rehearsal;
}

absl::StatusOr<Invocation> ParseForRehearsal(const Words& command, const os::Environment& env,
                                             const std::string& directory) {
  absl::StatusOr<Invocation> invocation = ParseInvocation(command, env, directory, Detail::kFull);
  if (!invocation.ok()) return invocation;
  Locate(invocation->compiler, env, directory);
  if (invocation->compiler.file.empty()) {
    return absl::NotFoundError(Cat("the compiler ", command[0], " is not there"));
  }
  return invocation;
}

}  // namespace cushim
