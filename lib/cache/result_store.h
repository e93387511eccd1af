// A store of files by key. ccache is the real one, and the unit tests have another.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace cushim {

class ResultStore {
 public:
  virtual ~ResultStore() = default;

  // Returns true for a hit, and has then written the entry to `file`. After a miss, the caller
  // must call Finish.
  virtual absl::StatusOr<bool> Lookup(const std::string& key, const std::string& file) = 0;

  // Stores `file` under the key that has missed, if the caller has written an entry to it.
  virtual absl::Status Finish(bool has_entry) = 0;
};

}  // namespace cushim
