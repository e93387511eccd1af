#include "lib/launch/session.h"

#include <exception>
#include <optional>
#include <string>
#include <utility>

#include "lib/build/cmake_cache.h"
#include "lib/command/chain.h"
#include "lib/command/purpose.h"
#include "lib/command/shell.h"
#include "lib/diagnose/diagnostics.h"
#include "lib/diagnose/need.h"
#include "lib/launch/caching.h"
#include "lib/launch/voice.h"
#include "lib/os/files.h"
#include "lib/os/process.h"
#include "lib/os/supervisor.h"
#include "lib/plan/plan.h"
#include "lib/plan/reasons.h"
#include "lib/repair/context.h"
#include "lib/repair/repairer.h"
#include "lib/report/finding.h"
#include "lib/state/repairs.h"
#include "lib/state/views.h"

namespace cushim {
namespace {

class Session {
 public:
  explicit Session(const Job& job)
      : job_(job),
        invocation_(job.invocation),
        is_probe_(IsProbe(invocation_)),
        context_(job.settings, job.env, FindBuildDirectory(invocation_.directory),
                 is_probe_ ? Context::Access::kReadOnly : Context::Access::kReadWrite),
        repairer_(context_, invocation_, ViewStore::Lifetime::kCache) {}

  absl::StatusOr<int> Run() {
    if (!is_probe_) {
      Tell(context_, job_.settings.warnings());
      if (const std::optional<Finding> order = CheckCacheOrder(context_)) Tell(context_, {*order});
    }
    // A check that can only lead to a warning waits until the compiler is running.
    const Settings& settings = job_.settings;
    if (settings.conflicts_override() || settings.conflicts_fail() || settings.inject_always()) {
      CheckConflicts();
    }
    if (job_.settings.inject_always()) repairer_.Anticipate();
    if (repairer_.blocked()) {
      Tell(context_, repairer_.findings());
      return 1;
    }
    return job_.settings.inject_always() ? RunOnce() : RunAndRepair();
  }

 private:
  void CheckConflicts() noexcept {
    if (is_probe_ || std::exchange(checked_, true)) return;
    try {
      repairer_.CheckConflicts();
    } catch (const std::exception& error) {
      Say(Cat("warning: cannot check for conflicts: ", error.what()));
    }
  }

  absl::StatusOr<int> RunOnce() {
    if (absl::Status planned = Replan(); !planned.ok()) return planned;
    Report(plan_.additions);
    Remember();
    return Become(Command().words, job_.env);
  }

  absl::StatusOr<int> RunAndRepair() {
    bool recalled = Recall();
    os::Supervisor supervisor(
        job_.env, {.replay_input = invocation_.reads_stdin, .hold_output = !NeedsRealOutput()});
    std::optional<os::Attempt> last;
    absl::Status fault;
    while ((fault = Replan()).ok()) {
      absl::StatusOr<os::Attempt> attempt = supervisor.Run(Command(), [this] { CheckConflicts(); });
      if (fault = attempt.status(); !fault.ok()) break;
      last = *std::move(attempt);
      if (!last->can_retry() || !CanReadSourcesAgain()) break;
      const std::string diagnostics = last->errors.Excerpt();
      if (job_.settings.trace()) {
        Trace(job_.settings,
              Cat("it failed, with ", Count(diagnostics.size(), "byte"), " of diagnostics"));
      }
      if (repairer_.Learn(diagnostics) && !repairer_.blocked()) continue;
      if (!std::exchange(recalled, false)) break;
      repairer_.Unlearn();  // The old repair may be the very cause.
    }
    if (!last) return fault;
    last->Show();
    if (!fault.ok()) Say(Cat("warning: cannot repair the command: ", Message(fault)));
    last->succeeded() ? Succeeded(recalled) : Failed(last->errors.Excerpt(), fault.ok());
    return last->ExitStatus();
  }

  bool Recall() {
    if (is_probe_) return false;
    earlier_ = LoadRepair(context_.state(), invocation_);
    // A link depends on its objects, which may have been mended since.
    if (!earlier_ || invocation_.links() || Identity().empty() ||
        earlier_->identity != Identity()) {
      return false;
    }
    const bool recalled = repairer_.Recall(*earlier_);
    Trace(job_.settings,
          recalled ? "this compile was repaired before" : "an earlier repair no longer applies");
    return recalled;
  }

  absl::Status Replan() {
    absl::StatusOr<Plan> plan = repairer_.Prepare();
    if (!plan.ok()) return plan.status();
    plan_ = *std::move(plan);
    if (!job_.settings.trace()) return absl::OkStatus();
    for (const Addition& addition : plan_.additions) Trace(job_.settings, Account(addition));
    Trace(job_.settings, Cat("running ", ShellJoin(Command().words)));
    return absl::OkStatus();
  }

  os::Program Command() {
    if (job_.wrappers.empty() && plan_.additions.empty()) {
      return {invocation_.compiler.file, job_.command};
    }
    words_ = Wrap(job_.wrappers, ApplyPlan(plan_, job_.command));
    return {job_.wrappers.empty() ? invocation_.compiler.file : job_.env.FindProgram(words_[0]),
            words_};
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
    const Needs remaining = SuspectedNeeds(diagnostics, invocation_);
    std::vector<Addition> helpful = ran_last_plan ? plan_.additions : std::vector<Addition>();
    std::erase_if(helpful,
                  [&](const Addition& addition) { return Contains(remaining, addition.need); });
    Report(helpful);
    if (is_probe_ || job_.settings.quiet()) return;
    if (const std::string cause = KnownCause(diagnostics, invocation_); !cause.empty()) {
      Say(Cat("hint: ", cause));
    }
  }

  // Some configure checks take any word on standard error for a failure.
  void Report(const std::vector<Addition>& additions) {
    if (is_probe_) return;
    NoteAdditions(context_, invocation_, additions);
    Tell(context_, repairer_.findings());
  }

  void Remember() {
    if (plan_.additions.empty()) {
      if (earlier_) ForgetRepair(context_.state(), invocation_);
      return;
    }
    Repair repair = {Identity(),
                     invocation_.directory,
                     TargetOf(invocation_),
                     invocation_.output,
                     invocation_.sources.empty() ? "" : invocation_.sources[0],
                     job_.command};
    for (const Addition& addition : plan_.additions) {
      const Subject subject = context_.SubjectOf(repair.target, addition.install);
      repair.items.push_back({addition.need, addition.install.Fingerprint(), addition.words(),
                              Account(addition),
                              PermanentFix(addition.need, addition.install, subject)});
    }
    SaveRepair(context_.state(), invocation_, repair);
  }

  const std::string& Identity() {
    if (!identity_) identity_ = IdentityOf(invocation_, job_.command, job_.env);
    return *identity_;
  }

  const Job& job_;
  const Invocation& invocation_;
  bool is_probe_;
  bool checked_ = false;
  Context context_;
  Repairer repairer_;
  Plan plan_;
  Words words_;
  std::optional<Repair> earlier_;
  std::optional<std::string> identity_;
};

}  // namespace

absl::StatusOr<int> RunSession(const Job& job) { return Session(job).Run(); }

int Become(const Words& words, const os::Environment& env) {
  const std::string& name = words[0];
  std::string file = Has(name, "/") ? name : env.FindProgram(name);
  const absl::Status failure = file.empty() ? absl::NotFoundError(Cat(name, ": not found on PATH"))
                                            : os::Exec({std::move(file), words}, env);
  Say(Cat("error: cannot run ", Message(failure)));
  return absl::IsNotFound(failure) ? kNotFound : kNotExecutable;
}

}  // namespace cushim
