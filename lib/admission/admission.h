// Fits one launcher's compile to the machine. The compile waits for room, gets the idle cores, and
// is watched while it runs. A wrong guess costs time, and never the build.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/admission/ledger.h"
#include "lib/admission/machine_limits.h"
#include "lib/admission/policy.h"
#include "lib/command/invocation.h"
#include "lib/finding/finding.h"
#include "lib/os/environment.h"
#include "lib/os/supervisor.h"
#include "lib/settings/settings.h"
#include "lib/state/compile_log.h"
#include "lib/state/output_records.h"

namespace cushim {

class Admission {
 public:
  // `build` is the same for all compiles of one run of a build. `say_waiting` gets the note about a
  // long wait.
  Admission(const Settings& settings, const Invocation& invocation, const os::Environment& env,
            OutputRecords& records, const std::string& build,
            std::function<void(const std::string&)> say_waiting);

  // Waits for room to run that many preprocessors, which the cache needs for its key.
  void WaitToPreprocess(size_t programs);

  // Whether a compile would have to wait now.
  bool IsFull();

  // kUsers: the command runs behind the user's own ccache, which makes its own key.
  enum class Cache { kNone, kUsers };
  using Start = absl::FunctionRef<absl::StatusOr<os::Attempt>(
      const Words& command, const os::Environment& env, const os::Watcher& watch)>;

  // Has `start` run the compiler's `command` as often as it takes, and returns the attempt that
  // counts. The user's own cache in front of the compiler would miss if the threads were changed.
  absl::StatusOr<os::Attempt> Run(const Words& command, const os::Environment& env, Cache cache,
                                  Start start);

  const MemoryUse& use() const { return use_; }

  // Set if the compiler was killed even when it ran alone.
  const std::optional<Finding>& failure() const { return failure_; }

 private:
  // The threads that the command could run with.
  struct Threads {
    int own = 1;           // As the command asks for, but at most one for each architecture.
    int most = 1;          // More would have no architecture to work on, or pass the command's own.
    bool is_fixed = true;  // The count must stay at `own`.
  };

  Room RoomBeside(const std::vector<Job>& others) const;
  void NoteLongWait(const std::vector<Job>& others);
  int ThreadsToStartWith(const Threads& threads, const Ledger::Others& others, int idle_cores);
  absl::Status WaitUntil(absl::FunctionRef<bool(const Ledger::Others&)> may_go_on);
  absl::Status WaitToCompile(const Threads& threads);
  std::chrono::milliseconds Watch(pid_t compiler);
  absl::StatusOr<os::Attempt> RunOnce(const Words& command, const os::Environment& env,
                                      int given_threads, Start start);
  Threads ThreadsOf(const Words& command, const os::Environment& env, Cache cache) const;
  void Finish(bool has_succeeded, Cache cache);
  Finding DoesNotFit() const;
  void StepAside(const absl::Status& fault);

  const Settings& settings_;
  const Invocation& invocation_;
  OutputRecords& records_;
  std::function<void(const std::string&)> say_waiting_;
  MachineLimits limits_;
  int cores_;
  std::optional<Ledger> ledger_;  // Without one, the compile neither waits nor is stopped.
  Job job_;
  bool can_lose_threads_ = false;
  bool is_stopped_ = false;    // Whether Watch has stopped the present attempt.
  int64_t attempts_peak_ = 0;  // The most bytes that the present attempt has had.
  MemoryUse use_;
  std::optional<Finding> failure_;
};

}  // namespace cushim
