// What the commands with the same flags have in common, worked out once for all of them.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "lib/command/invocation.h"
#include "lib/command/search_order.h"
#include "lib/finding/finding.h"
#include "lib/locate/library.h"
#include "lib/resolve/resolver.h"
#include "lib/scan/source_cache.h"

namespace cushim {

struct FlagSet {
  std::vector<std::pair<const Library*, SearchDir>> reached;  // Where each main header is found.
  Findings findings;                                          // Conflicts and harmful flags.
  bool has_overrides = false;  // The launcher would add flags to settle a conflict.

  bool Reaches(const Library& library) const;
};

// Safe to use from many threads, each with a resolver of its own.
class FlagSets {
 public:
  explicit FlagSets(SourceCache& cache) : cache_(cache) {}

  // Commands that differ only in their files and their -D options share one FlagSet.
  std::shared_ptr<const FlagSet> Of(const Invocation& invocation, const SearchOrder& order,
                                    Resolver& resolver);

  // Whether any FlagSet seen so far reaches the library's main header.
  bool AnyReaches(const Library& library);

 private:
  FlagSet Examine(const Invocation& invocation, const SearchOrder& order, Resolver& resolver);

  SourceCache& cache_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, std::shared_ptr<const FlagSet>> by_digest_;
  std::set<const Library*> reached_;
};

}  // namespace cushim
