#include "lib/reports/repairs/recheck.h"

#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "absl/strings/string_view.h"
#include "absl/strings/strip.h"
#include "lib/build/generated.h"
#include "lib/command/invocation.h"
#include "lib/locate/library.h"
#include "lib/os/files.h"
#include "lib/repair/plan.h"
#include "lib/reports/dry_runner.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

std::vector<CompilerCall> CallsInDatabase(const Build& build) {
  const std::string file = JoinPath(build.path, "compile_commands.json");
  const std::string json = os::ReadFile(file, kMaxDatabaseBytes).value_or("[]");
  const BuildCommands commands =
      ParseCompilationDatabase(json, build.path).value_or(BuildCommands());
  std::vector<CompilerCall> calls;
  for (const BuildCommand& command : commands) {
    absl::StatusOr<CompilerCall> call = ParseCompilerCall(command);
    if (call.ok()) calls.push_back(*std::move(call));
  }
  return calls;
}

// The call that now makes the repair's output. If the build lists none, an object of CMake's is no
// longer made, and the result is empty. For any other output, the stored command stands in.
std::optional<CompilerCall> CurrentCall(const Repair& repair, const CallsByOutput& calls) {
  const auto current = calls.find(os::RealPath(JoinPath(repair.directory, repair.output)));
  if (current != calls.end()) return current->second;
  const bool would_be_listed = !calls.empty() && absl::StrContains(repair.output, "CMakeFiles/");
  if (would_be_listed) return std::nullopt;
  return CompilerCall{repair.directory, {}, repair.command};
}

// Those of the `added` items of `repair` that a dry run of `call` does not show to be needless.
std::vector<Repair::Item> AdditionsStillNeeded(std::vector<Repair::Item> added,
                                               const Repair& repair, const CompilerCall& call,
                                               Resolver& resolver) {
  if (added.empty()) return added;
  const absl::StatusOr<Invocation> invocation =
      ParseAndLocate(call.command, resolver.env(), call.directory);
  if (!invocation.ok() || invocation->reads_stdin) return added;
  const bool is_unchanged = IdentityOf(*invocation, resolver.env()) == repair.identity;
  // An unchanged command is not run again if it is a link, which may take minutes, or if a setting
  // caused its additions, which no failure would show.
  const bool is_by_setting = !added[0].need.came_from_failure();
  if (is_unchanged && (invocation->links() || is_by_setting)) return added;

  const absl::StatusOr<DryRunOutcome> dry_run =
      RepairInDryRuns(resolver, *invocation, {.most_runs = added.size()});
  if (!dry_run.ok()) return added;
  if (!dry_run->succeeded) {
    const bool has_other_cause =
        dry_run->failures.empty() || HasFailureFor(/*library=*/nullptr, dry_run->failures);
    // With no install in this shell, the dry run stops at the first missing header.
    const bool stopped_early = dry_run->plan.additions.empty();
    if (has_other_cause || stopped_early) return added;
  }
  std::erase_if(added, [&](const Repair::Item& item) {
    const Library* library = item.need.library;
    const bool is_planned = absl::c_any_of(dry_run->plan.additions, [&](const Addition& each) {
      return each.need.library == library;
    });
    return !is_planned && !HasFailureFor(library, dry_run->failures);
  });
  return added;
}

bool HasSuppliedPath(const CompilerCall& call, const Repair::Item& item) {
  // Ninja's commands name what is in the build directory by a relative path.
  const absl::string_view path = absl::StripPrefix(item.supplied_path, call.directory + "/");
  return absl::c_any_of(call.command,
                        [&](const std::string& word) { return absl::EndsWith(word, path); });
}

}  // namespace

CallsByOutput CurrentCalls(const Build& build, const os::Environment& env) {
  std::vector<CompilerCall> calls =
      GeneratedCalls(build, env).value_or(std::vector<CompilerCall>());
  if (calls.empty()) calls = CallsInDatabase(build);
  CallsByOutput by_output;
  for (CompilerCall& call : calls) {
    const absl::StatusOr<Invocation> invocation =
        ParseInvocation(call.command, env, call.directory);
    if (!invocation.ok()) continue;
    const std::string output = os::RealPath(JoinPath(call.directory, invocation->output));
    by_output[output] = std::move(call);
  }
  return by_output;
}

std::vector<Repair::Item> ItemsStillNeeded(const Repair& repair, const CallsByOutput& calls,
                                           Resolver& resolver) {
  if (repair.is_of_configure_step()) return repair.items;
  const std::optional<CompilerCall> call = CurrentCall(repair, calls);
  if (!call) return {};
  std::vector<Repair::Item> added;
  std::vector<Repair::Item> supplied;
  for (const Repair::Item& item : repair.items) {
    if (!item.is_supplied()) {
      added.push_back(item);
    } else if (call->command == repair.command || HasSuppliedPath(*call, item)) {
      supplied.push_back(item);
    }
  }
  std::vector<Repair::Item> needed =
      AdditionsStillNeeded(std::move(added), repair, *call, resolver);
  Append(needed, supplied);
  return needed;
}

}  // namespace cushim
