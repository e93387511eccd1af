// ccache as a store of files by key. It is asked to compile a file that holds the key, with cushim
// as the compiler, and so keeps its directory, size limit, statistics and remote storage.
#pragma once

#include <cstdint>
#include <string>

#include "lib/cache/cache.h"
#include "lib/cache/cached_compile.h"
#include "lib/cache/ccache_config.h"
#include "lib/os/environment.h"
#include "lib/os/partner.h"

namespace cushim {

// Set for the cushim that ccache runs as its compiler.
inline constexpr absl::string_view kStoreVariable = "CUSHIM_STORE";

// The whole work of the cushim that ccache runs as its compiler on a miss. Tells the launcher of
// the miss, waits while the launcher compiles, and returns 0 if there is an entry for ccache to
// store.
int StandInForCompiler(const os::Environment& env);

class CcacheStore : public ResultStore {
 public:
  CcacheStore(const CompilerCache& ccache, const CcacheConfig& config, const std::string& scratch,
              os::Environment env);

  absl::StatusOr<bool> Lookup(const std::string& key, const std::string& file) override;
  absl::Status Finish(bool has_entry) override;

  // ccache's own words for a failure of its remote storage; empty if there was none.
  std::string RemoteError() const;

 private:
  Words command_;
  os::Environment env_;
  std::string cache_dir_;
  std::string log_;
  int64_t log_start_ = 0;
  std::string file_;
  os::Partner ccache_;
};

}  // namespace cushim
