// All that one compile has written and printed, as the one file that ccache stores.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/util/text.h"

namespace cushim {

struct CacheEntry {
  // In these three, each movable directory has been replaced by its placeholder.
  std::string output;
  std::string errors;
  std::string prerequisites;  // The depfile, if it is kept here.

  // What a compile must have in common with the entry's own, beyond the key, to use it.
  std::string message_context;
  std::string place;  // Empty if the object may go anywhere.

  int64_t compile_us = 0;
  std::vector<int64_t> sizes;  // Of the compile's files, once the entry has been opened.

  // Writes the entry and the compile's `files` into `file`.
  absl::Status Pack(const Words& files, const std::string& file) const;

  static absl::StatusOr<CacheEntry> Open(const std::string& file);

  // Writes the compile's `files` again, from the `file` that was opened.
  absl::Status Unpack(const std::string& file, const Words& files) const;
};

}  // namespace cushim
