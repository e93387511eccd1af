// Finds headers along a search order as the compiler does, through the cache of directories and
// files.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "lib/command/search_order.h"
#include "lib/scan/source_cache.h"

namespace cushim {

// Each thread needs a HeaderSearch of its own.
class HeaderSearch {
 public:
  // The place of a header that was found beside its includer, or by an absolute name.
  static constexpr int kOffPath = -1;

  struct Hit {
    const SourceFile* file = nullptr;  // Null if the header is out of reach.
    int dir = kOffPath;                // The place in the order, where #include_next goes on.
  };

  explicit HeaderSearch(SourceCache& cache) : cache_(cache) {}

  // Sets the directories to search. Earlier hits are kept if the order is the same.
  void Use(const SearchOrder& order);
  int generation() const { return generation_; }  // Changes whenever the order does.

  // `beside` is the directory that a quoted name is looked for in first.
  Hit Find(const std::string& name, bool quoted, absl::string_view beside);
  // For #include_next. `after` is the `dir` of the hit for the including file.
  Hit FindNext(const std::string& name, int after);

  // From now on, adds each path at which a header is sought in vain to `absent`.
  void NoteAbsentIn(std::set<std::string>& absent) { absent_ = &absent; }

 private:
  struct Dir {
    std::string path;
    const SourceCache::Directory* listing;
  };

  const SourceFile* TryPath(const std::string& path);
  // Searches `dirs_` from the index `first` on. SearchOnce keeps the answer in `known`.
  Hit Search(const std::string& name, size_t first);
  using Hits = absl::flat_hash_map<std::string, Hit>;
  Hit SearchOnce(Hits& known, const std::string& name, size_t first);

  SourceCache& cache_;
  SearchOrder order_;
  std::vector<Dir> dirs_;
  size_t quote_dirs_ = 0;
  Hits angled_hits_;
  Hits quoted_hits_;
  int generation_ = 0;
  std::set<std::string>* absent_ = nullptr;
};

}  // namespace cushim
