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

  // Gives a supplied `item` of `repair` its account and its fix; empty if it is not such a path.
  std::optional<Repair::Item> Describe(Repair::Item item, const Repair& repair) const;

  // For a repaired `item` whose fix uses a cache entry that holds such a path.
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
