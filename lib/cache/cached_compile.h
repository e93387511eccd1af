// One compile through the cache: cushim makes the key, and ccache stores the result.
#pragma once

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "lib/cache/inputs.h"
#include "lib/cache/key_record.h"
#include "lib/cache/tool_runner.h"
#include "lib/os/environment.h"
#include "lib/os/supervisor.h"
#include "lib/util/text.h"

namespace cushim {

struct CacheResult {
  absl::StatusOr<os::Attempt> attempt;
  bool is_hit = false;
  int64_t compile_us = 0;  // For a hit, how long the compiler once took.
  std::string why_missed;
  absl::Status uncached;     // Why nothing was stored; see uncached.h.
  std::string remote_error;  // From ccache's remote storage.
  Words sources;             // The source and its headers, if the cache has found them out.
};

// A store of files by key. ccache is the real one, and the unit tests have another.
class ResultStore {
 public:
  virtual ~ResultStore() = default;

  // Returns true for a hit, and has then written the entry to `file`. A miss needs a Finish.
  virtual absl::StatusOr<bool> Lookup(const std::string& key, const std::string& file) = 0;

  // Stores `file` under the key that has missed, if the caller has written an entry to it.
  virtual absl::Status Finish(bool has_entry) = 0;
};

// What a cached compile works with. Paths are relative to this process's directory.
struct CacheServices {
  ToolRunner& tools;
  ResultStore& store;
  absl::FunctionRef<absl::StatusOr<os::Attempt>()> compile;
  const os::Environment& env;
  // Returns once the machine has room for that many preprocessors.
  absl::FunctionRef<void(size_t programs)> wait_to_preprocess;
};

// Replays the compile from the store, or else runs it and stores the result. If the cache cannot be
// used, the compile runs all the same. `name` is from NameOfCompile, and `record` is what
// CheckKeyRecord has given for it.
CacheResult CompileCached(const KeyRequest& request, const std::string& name,
                          std::optional<KeyRecord> record, const CacheServices& services);

}  // namespace cushim
