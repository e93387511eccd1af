// Which compiler cache a command goes through, whether cushim adds it or the user did.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/settings/settings.h"
#include "lib/util/text.h"

namespace cushim {

struct CompilerCache {
  enum class Kind { kNone, kCcache, kSccache, kOther };

  Kind kind = Kind::kNone;
  std::string program;
  bool added = false;  // cushim added the cache, and so answers for its faults.
  Words overrides;     // The "key=value" words that follow it on the command line.
};

// The cache that the `cache` setting names. Fails if there is no such program.
absl::StatusOr<CompilerCache> ConfiguredCache(const Settings& settings, const os::Environment& env);

// The cache among the `wrappers` or behind the compiler's name, or else the one to add.
absl::StatusOr<CompilerCache> CacheOf(const std::vector<Words>& wrappers,
                                      const Invocation& invocation, const Settings& settings,
                                      const os::Environment& env);

// How one attempt at a compile uses its cache. The launcher acts on this, and the reports show it.
struct CacheUse {
  enum class Kind {
    kNone,
    kOwnKey,   // cushim makes the key, and uses ccache only as the store.
    kAsItIs,   // The cache gets the command as it is.
    kLeftOut,  // The command has a cache, which could return a stale object.
  };

  Kind kind = Kind::kNone;
  std::string reason;  // For no cache, or one that is left out. See uncached.h.
};

// `cache` is what CacheOf has given. `is_repaired` says that a plan has added words to the command.
CacheUse UseOf(const CompilerCache& cache, const std::vector<Words>& wrappers,
               const Invocation& invocation, const Settings& settings, const os::Environment& env,
               bool is_repaired);

// The version of an sccache that hashes only one of nvcc's passes; empty for any other cache.
std::string UnsafeSccacheVersion(const CompilerCache& cache, const os::Environment& env);

}  // namespace cushim
