// All that one compile has written and printed, as the one file that ccache stores. An entry is
// made from a real compile, and gives back what that compile would leave.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/cache/inputs.h"
#include "lib/os/environment.h"
#include "lib/os/supervisor.h"
#include "lib/util/text.h"

namespace cushim {

struct CacheEntry {
  // In these three, each movable directory has been replaced by its placeholder.
  std::string output;
  std::string errors;
  std::string prerequisites;  // The depfile, if it is kept here.

  // What a compile must have in common with the entry's own, beyond the key, to use it.
  std::string message_context;
  std::string place;  // From PlaceOfOutput. Empty if the object may go anywhere.

  int64_t compile_us = 0;
  std::vector<int64_t> sizes;  // Of the compile's files, once the entry has been opened.

  // Writes the entry and the compile's `files` into `file`.
  absl::Status Pack(const Words& files, const std::string& file) const;

  static absl::StatusOr<CacheEntry> Open(const std::string& file);

  // Writes the compile's `files` again, from the `file` that was opened.
  absl::Status Unpack(const std::string& file, const Words& files) const;
};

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
