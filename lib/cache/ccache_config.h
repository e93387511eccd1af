// The user's ccache settings, as ccache itself reports them. Its files are never written.
#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "lib/cache/cache.h"
#include "lib/finding/finding.h"
#include "lib/os/environment.h"

namespace cushim {

struct CcacheConfig {
  struct Value {
    std::string text;
    std::string origin;
  };

  std::map<std::string, Value> values;

  // Empty if ccache has no such setting.
  std::string Get(const std::string& key) const;

  // Before ccache 4.7, remote_storage was called secondary_storage.
  std::string RemoteStorage() const { return Get("remote_storage") + Get("secondary_storage"); }
};

// Fails, with ccache's own message, if ccache cannot read its configuration.
absl::StatusOr<CcacheConfig> ReadCcacheConfig(const CompilerCache& cache,
                                              const os::Environment& env);

// The settings under which an object can outlive a change of header or toolkit.
Findings StaleObjectRisks(const CcacheConfig& config);

}  // namespace cushim
