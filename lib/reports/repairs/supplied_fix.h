// Reports the paths that a build is known to have from `run` alone, and how the project could find
// them by itself. For any other path that `run` supplied, only a build without `run` can tell.
#pragma once

#include <optional>
#include <vector>

#include "lib/build/cmake_project.h"
#include "lib/resolve/resolver.h"
#include "lib/state/repairs.h"

namespace cushim {

class SuppliedFixes {
 public:
  explicit SuppliedFixes(const Resolver& resolver);

  // Gives a supplied `item` of `repair` its account and its fix; empty if it is not such a path.
  std::optional<Repair::Item> Describe(Repair::Item item, const Repair& repair) const;

  // Such paths among the cache entries that the fix of a repaired `item` uses.
  std::vector<Repair::Item> EntriesBehind(const Repair::Item& item, const Repair& repair) const;

 private:
  Words EntriesHolding(const Repair::Item& item) const;
  bool SearchMissesWithoutRun(const std::string& entry, const Repair::Item& item) const;
  bool IsRunsAlone(const Repair::Item& item, const Words& entries) const;

  const Resolver& resolver_;
  CacheEntries cache_;
  CMakeProject project_;
};

}  // namespace cushim
