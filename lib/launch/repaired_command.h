// One compile or link that cushim is in charge of. The launcher calls the methods in their order.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "lib/launch/compiler_runner.h"
#include "lib/repair/loop.h"
#include "lib/resolve/resolver.h"
#include "lib/state/build_state.h"
#include "lib/state/output_records.h"

namespace cushim {

class RepairedCommand {
 public:
  // `start_us` is when the launcher started, since the epoch.
  RepairedCommand(const LaunchRequest& request, int64_t start_us);

  // Runs the repair loop, and shows the compiler's output. Fails if the command could not start.
  absl::Status Run();

  // Finds out what else a repair has changed, and makes the command fail after all if its output
  // would go into an inconsistent program.
  void Verify();

  // Prints cushim's own messages, and stores what later commands and reports need to know.
  void Record();

  // Replaces Verify and Record for a probe, whose configure step may take any message for a
  // failure.
  void RecordProbeRepairs();

  int ExitStatus();

 private:
  void Withdraw(const Finding& reason);

  const LaunchRequest& request_;
  const Invocation& invocation_;
  const int64_t start_us_;
  Resolver resolver_;
  BuildState state_;
  OutputRecords records_;
  CompilerRunner runner_;
  int64_t started_ = 0;  // By the clock of file times.
  std::optional<Repair> remembered_;
  Outcome outcome_;
  RepairEffects effects_;
};

}  // namespace cushim
