// The table of a user's compiles on this machine, which all their launchers share with no daemon.
//
// It is one file with a row for each job. A launcher holds a lock on its row, which the kernel
// drops when the launcher dies. Process ids would not do, since they differ between namespaces.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/admission/policy.h"
#include "lib/os/descriptor.h"
#include "lib/os/environment.h"

namespace cushim {

// Microseconds on a clock that all processes share, and that never goes back.
int64_t SteadyMicroseconds();

class Ledger {
 public:
  // Jobs compete only with those that have the same `pool`, which is the size of their room.
  static absl::StatusOr<Ledger> Open(int64_t pool, const os::Environment& env);

  // No other launcher decides or takes a row between Lock and Unlock. Lock fails if a suspended
  // launcher holds the lock.
  absl::Status Lock();
  void Unlock();

  struct Others {
    std::vector<Job> jobs;  // Those of this pool, without any that is dead or suspended.
    int busy_cores = 0;     // In all pools, counting one for each job that has yet to start.
  };
  Others ReadOthers();

  // The first call takes a row, and needs the lock. A job that does not write for some seconds
  // counts as suspended.
  absl::Status Write(const Job& job);

  // Whether a launcher above this one has a job running, which would wait for this one for ever.
  bool IsBelowRunningJob() const;

 private:
  struct Row;

  Ledger(os::Descriptor file, int64_t pool) : file_(std::move(file)), pool_(pool) {}
  std::vector<Row> ReadRows() const;
  absl::Status TakeRow();

  os::Descriptor file_;
  int64_t pool_;
  std::optional<size_t> row_;
};

}  // namespace cushim
