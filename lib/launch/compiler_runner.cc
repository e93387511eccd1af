#include "lib/launch/compiler_runner.h"

#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/command/chain.h"
#include "lib/command/invocation.h"
#include "lib/finding/id.h"
#include "lib/launch/messages.h"
#include "lib/os/files.h"
#include "lib/repair/reasons.h"
#include "lib/settings/settings.h"
#include "lib/util/shell.h"
#include "lib/util/status.h"
#include "lib/util/text.h"

namespace cushim {
namespace {

// An assembler or linker seeks in its output, which a pipe would not allow.
bool NeedsRealOutput(const Invocation& invocation) {
  return invocation.mode != Mode::kPreprocess &&
         IsOneOf(invocation.output, {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"});
}

// Opening a pipe a second time would give nothing, or wait for ever.
bool IsPipe(const std::string& source) {
  return !IsOneOf(source, {"/dev/stdin", "/dev/null"}) && os::Exists(source) &&
         !os::IsFile(source) && !os::IsDirectory(source);
}

}  // namespace

CompilerRunner::CompilerRunner(const Job& job, BuildState& state)
    : job_(job),
      state_(state),
      supervisor_({.replay_input = job.invocation.reads_stdin,
                   .hold_output = !NeedsRealOutput(job.invocation)}) {}

absl::StatusOr<Runner::Result> CompilerRunner::Run(const Plan& plan,
                                                   absl::FunctionRef<void()> meanwhile) {
  for (const Addition& addition : plan.additions)
    PrintTrace(job_.settings, DescribeAddition(addition));
  ASSIGN_OR_RETURN(os::Attempt finished, RunThroughCache(plan, meanwhile));
  const os::Attempt& attempt = attempts_.emplace_back(std::move(finished));
  if (attempt.succeeded()) return Result{.succeeded = true};
  PrintTrace(job_.settings, "it failed");
  std::string diagnostics = attempt.errors.Excerpt();
  // clang-tidy reports on standard output.
  if (absl::c_any_of(job_.wrappers, IsCoCompile)) diagnostics += attempt.output.Excerpt();
  return Result{
      .can_retry = attempt.can_retry() && absl::c_none_of(job_.invocation.sources, IsPipe),
      .diagnostics = std::move(diagnostics)};
}

absl::StatusOr<os::Attempt> CompilerRunner::RunThroughCache(const Plan& plan,
                                                            absl::FunctionRef<void()> meanwhile) {
  const absl::StatusOr<CachedCall> call = CachedCall::Through(job_, plan);
  absl::Status fault = call.status();
  if (call.ok()) {
    absl::StatusOr<os::Attempt> attempt = Supervise(*call, meanwhile);
    if (attempt.ok() ? !attempt->succeeded() && !attempt->can_retry() : !job_.cache.added)
      return attempt;
    fault = attempt.ok() ? call->Finish(attempt->succeeded(), attempt->errors.Excerpt(), state_)
                         : attempt.status();
    if (fault.ok()) return attempt;
  }
  if (!absl::IsAborted(fault) && IsHeard(job_.invocation)) {
    PrintFindings({{.id = FindingId::kBadCacheProgram,
                    .message = "compiling without the cache, which does not work",
                    .evidence = {std::string(fault.message())},
                    .occasion = job_.cache.program}},
                  state_);
  }
  return Supervise(CachedCall::Around(job_, plan, fault.message()), meanwhile);
}

absl::StatusOr<os::Attempt> CompilerRunner::Supervise(const CachedCall& call,
                                                      absl::FunctionRef<void()> meanwhile) {
  const Words& words = call.words();
  if (job_.settings.verbosity == Settings::Verbosity::kTrace) {
    if (!call.bypass_reason().empty())
      PrintTrace(job_.settings, absl::StrCat("not cached, because ", call.bypass_reason()));
    PrintTrace(job_.settings, absl::StrCat("running ", ShellJoin(words)));
  }
  const Invocation& invocation = job_.invocation;
  const std::string file =
      words[0] == invocation.command[0] ? invocation.compiler.file : job_.env.FindProgram(words[0]);
  return supervisor_.Run({file, words}, call.env(), meanwhile);
}

}  // namespace cushim
