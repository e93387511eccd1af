// Turns a real compile into a cache entry, and an entry into what the real compile would leave.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "lib/cache/entry.h"
#include "lib/cache/inputs.h"
#include "lib/os/environment.h"
#include "lib/os/supervisor.h"

namespace cushim {

// For an `attempt` that has succeeded. `started` is its start by the file clock.
absl::StatusOr<CacheEntry> EntryFor(const os::Attempt& attempt, int64_t started,
                                    const CompileInputs& inputs, const os::Environment& env);

// Why a compile with the entry's key cannot use it, and what to append to the key instead.
struct Mismatch {
  std::string reason;
  std::string variant;
};

std::optional<Mismatch> MismatchOf(const CacheEntry& entry, const CompileInputs& inputs,
                                   const os::Environment& env);

// Writes the outputs from the entry in `file`, and returns the messages, which are yet to be shown.
absl::StatusOr<os::Attempt> Deliver(const CacheEntry& entry, const std::string& file,
                                    const CompileInputs& inputs, const os::Environment& env);

}  // namespace cushim
