#include "lib/launch/session.h"

#include <exception>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/build/cmake_cache.h"
#include "lib/command/invocation.h"
#include "lib/command/purpose.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/diagnose/need.h"
#include "lib/finding/finding.h"
#include "lib/launch/cache_order.h"
#include "lib/launch/messages.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/supervisor.h"
#include "lib/repair/plan.h"
#include "lib/repair/reasons.h"
#include "lib/repair/repairer.h"
#include "lib/repair/view_store.h"
#include "lib/resolve/resolver.h"
#include "lib/settings/settings.h"
#include "lib/state/repairs.h"
#include "lib/util/shell.h"

namespace cushim {
namespace {

class Session {
 public:
  explicit Session(const Job& job)
      : job_(job),
        invocation_(job.invocation),
        is_probe_(IsProbe(invocation_)),
        resolver_(job.settings, job.env, FindBuildDirectory(invocation_.directory),
                  is_probe_ ? Resolver::Access::kReadOnly : Resolver::Access::kReadWrite),
        repairer_(resolver_, invocation_, ViewStore::Lifetime::kCache),
        supervisor_({.replay_input = invocation_.reads_stdin, .hold_output = !NeedsRealOutput()}) {}

  absl::StatusOr<int> Run() {
    if (!is_probe_) {
      PrintFindings(resolver_, job_.settings.warnings());
      if (const std::optional<Finding> order = CheckCacheOrder(resolver_))
        PrintFindings(resolver_, {*order});
    }
    // A check that can only lead to a warning waits until the compiler is running.
    const Settings& settings = job_.settings;
    if (settings.conflicts_override() || settings.conflicts_fail() || settings.inject_always()) {
      CheckConflicts();
    }
    if (job_.settings.inject_always()) repairer_.Anticipate();
    if (repairer_.blocked()) {
      PrintFindings(resolver_, repairer_.findings());
      return 1;
    }
    return RunAndRepair();
  }

 private:
  void CheckConflicts() noexcept {
    if (is_probe_ || std::exchange(checked_, true)) return;
    try {
      repairer_.CheckConflicts();
    } catch (const std::exception& error) {
      PrintMessage(Cat("warning: cannot check for conflicts: ", error.what()));
    }
  }

  absl::StatusOr<int> RunAndRepair() {
    bool recalled = !job_.settings.inject_always() && Recall();
    std::optional<os::Attempt> last;
    std::optional<os::Attempt> with_recalled;
    Words recalled_command;
    absl::Status fault;
    while ((fault = Replan()).ok()) {
      // The old repair was still needed, so the error that it ended in is the real one.
      if (with_recalled && ApplyPlan(plan_, invocation_.command) == recalled_command) {
        last = std::move(with_recalled);
        break;
      }
      absl::StatusOr<os::Attempt> attempt = RunCommand();
      if (fault = attempt.status(); !fault.ok()) break;
      last = *std::move(attempt);
      if (!last->can_retry() || !CanReadSourcesAgain() || job_.settings.inject_always()) break;
      const std::string diagnostics = last->errors.Excerpt();
      if (job_.settings.trace()) {
        PrintTrace(job_.settings,
                   Cat("it failed, with ", Count(diagnostics.size(), "byte"), " of diagnostics"));
      }
      if (repairer_.Learn(diagnostics) && !repairer_.blocked()) continue;
      if (!std::exchange(recalled, false)) break;
      // The old repair may be the very cause. If not, a run without it stops at the missing header.
      with_recalled = std::exchange(last, std::nullopt);
      recalled_command = ApplyPlan(plan_, invocation_.command);
      repairer_.Unlearn();
    }
    if (!last) return fault;

    last->Show();
    if (!fault.ok()) PrintMessage(Cat("warning: cannot repair the command: ", Message(fault)));
    last->succeeded() ? Succeeded(recalled) : Failed(last->errors.Excerpt(), fault.ok());
    return last->ExitStatus();
  }

  bool Recall() {
    if (is_probe_) return false;
    earlier_ = LoadRepair(resolver_.state(), invocation_);
    // A link depends on its objects, which may have been mended since.
    if (!earlier_ || invocation_.links() || Identity().empty() ||
        earlier_->identity != Identity()) {
      return false;
    }
    const bool recalled = repairer_.Recall(*earlier_);
    PrintTrace(job_.settings, recalled ? "this compile was repaired before"
                                       : "an earlier repair no longer applies");
    return recalled;
  }

  absl::Status Replan() {
    absl::StatusOr<Plan> plan = repairer_.Prepare();
    if (!plan.ok()) return plan.status();
    plan_ = *std::move(plan);
    if (!job_.settings.trace()) return absl::OkStatus();
    for (const Addition& addition : plan_.additions)
      PrintTrace(job_.settings, DescribeAddition(addition));

    return absl::OkStatus();
  }

  absl::StatusOr<os::Attempt> RunCommand() {
    const absl::StatusOr<CachedCall> call = CachedCall::Through(job_, plan_);
    absl::Status fault = call.status();
    if (fault.ok()) {
      absl::StatusOr<os::Attempt> attempt = Supervise(*call);
      fault = attempt.status();
      if (fault.ok() && !attempt->succeeded() && !attempt->can_retry()) return attempt;
      if (fault.ok())
        fault = call->Finish(attempt->succeeded(), attempt->errors.Excerpt(), resolver_.state());
      if (fault.ok() || (!attempt.ok() && !job_.cache.added)) return attempt;
    }
    if (!absl::IsAborted(fault) &&
        resolver_.state().MarkPrinted({"cache fails", job_.cache.program})) {
      PrintMessage(
          Cat("warning: compiling without the cache, which does not work: ", Message(fault)));
    }
    return Supervise(CachedCall::Around(job_, plan_, Message(fault)));
  }

  absl::StatusOr<os::Attempt> Supervise(const CachedCall& call) {
    const Words& words = call.words();
    if (job_.settings.trace()) {
      if (!call.bypass_reason().empty())
        PrintTrace(job_.settings, Cat("not cached, because ", call.bypass_reason()));
      PrintTrace(job_.settings, Cat("running ", ShellJoin(words)));
    }
    const std::string file = words[0] == invocation_.command[0] ? invocation_.compiler.file
                                                                : job_.env.FindProgram(words[0]);
    return supervisor_.Run({file, words}, call.env(), [this] { CheckConflicts(); });
  }

  // An assembler or linker seeks in its output, which a pipe would not allow.
  bool NeedsRealOutput() const {
    return invocation_.mode != Mode::kPreprocess &&
           InList("/dev/stdout /dev/fd/1 /proc/self/fd/1", invocation_.output);
  }

  // Opening a pipe a second time would give nothing, or wait for ever.
  bool CanReadSourcesAgain() const {
    return !AnyOf(invocation_.sources, [&](const std::string& source) {
      return source != "/dev/stdin" && source != "/dev/null" && os::Exists(source) &&
             !os::IsFile(source);
    });
  }

  void Succeeded(bool recalled) {
    Report(plan_.additions);
    if (!recalled || plan_.additions.size() != earlier_->items.size()) Remember();
  }

  void Failed(const std::string& diagnostics, bool ran_last_plan) {
    // An addition whose need is still there did nothing, and is not worth a note.
    const Needs remaining = SuspectedNeeds(diagnostics, invocation_, job_.env);
    std::vector<Addition> helpful = ran_last_plan ? plan_.additions : std::vector<Addition>();
    std::erase_if(helpful,
                  [&](const Addition& addition) { return Contains(remaining, addition.need); });
    Report(helpful);
    if (is_probe_ || job_.settings.quiet()) return;
    if (const std::string cause = KnownCause(diagnostics, invocation_); !cause.empty()) {
      PrintMessage(Cat("hint: ", cause));
    }
  }

  // Some configure checks take any word on standard error for a failure.
  void Report(const std::vector<Addition>& additions) {
    if (is_probe_) return;
    PrintAdditions(resolver_, invocation_, additions);
    PrintFindings(resolver_, repairer_.findings());
  }

  void Remember() {
    if (plan_.additions.empty()) {
      if (earlier_) ForgetRepair(resolver_.state(), invocation_);
      return;
    }
    Repair repair = {Identity(),
                     invocation_.directory,
                     TargetOf(invocation_),
                     invocation_.output,
                     invocation_.sources.empty() ? "" : invocation_.sources[0],
                     invocation_.command};
    for (const Addition& addition : plan_.additions) {
      const FixSite site = FixSiteOf(resolver_, repair.target, addition.install);
      repair.items.push_back({addition.need, addition.install.Fingerprint(), addition.words(),
                              DescribeAddition(addition),
                              PermanentFix(addition.need, addition.install, site)});
    }
    SaveRepair(resolver_.state(), invocation_, repair);
  }

  const std::string& Identity() {
    if (!identity_) identity_ = IdentityOf(invocation_, invocation_.command, job_.env);
    return *identity_;
  }

  const Job& job_;
  const Invocation& invocation_;
  bool is_probe_;
  bool checked_ = false;
  Resolver resolver_;
  Repairer repairer_;
  os::Supervisor supervisor_;
  Plan plan_;
  std::optional<Repair> earlier_;
  std::optional<std::string> identity_;
};

}  // namespace

absl::StatusOr<int> RunSession(const Job& job) { return Session(job).Run(); }

int ExecCommand(const Words& words, const os::Environment& env) {
  const std::string& name = words[0];
  std::string file = Has(name, "/") ? name : env.FindProgram(name);
  const absl::Status failure = file.empty() ? absl::NotFoundError(Cat(name, ": not found on PATH"))
                                            : os::Exec({std::move(file), words}, env);
  PrintMessage(Cat("error: cannot run ", Message(failure)));
  return absl::IsNotFound(failure) ? kNotFound : kNotExecutable;
}

}  // namespace cushim
