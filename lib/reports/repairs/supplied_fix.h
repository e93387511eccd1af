// Reports the paths that a build is known to have from `run` alone, and how the project could find
// them by itself. For any other path that `run` supplied, only a build without `run` can tell.
#pragma once

#include <optional>
#include <string>

#include "lib/build/cmake/project.h"
#include "lib/resolve/resolver.h"
#include "lib/state/repairs.h"

namespace cushim {

class SuppliedFixes {
 public:
  explicit SuppliedFixes(const Resolver& resolver);

  // Gives a supplied `item` of `repair` its account and its fix. Empty if the project may find the
  // path without `run`, or has the fix already.
  std::optional<Repair::Item> Describe(Repair::Item item, const Repair& repair) const;

  // The fix of a repaired `item` may use a cache entry that has its value from `run` alone. This
  // gives a second item, whose fix sets that entry; empty if none is needed.
  std::optional<Repair::Item> DescribeEntriesBehind(Repair::Item item) const;

 private:
  bool IsInRunsPrefix(const std::string& path, const Library& library) const;
  bool SearchMissesWithoutRun(const std::string& entry, const Install& install) const;
  CMakeFix FindsFor(const Install& install) const;

  const Resolver& resolver_;
  CacheEntries cache_;
  CMakeProject project_;
  std::string top_file_;  // The text of the project's first CMakeLists.txt.
};

}  // namespace cushim
