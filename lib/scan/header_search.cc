#include "lib/scan/header_search.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "lib/command/invocation.h"
#include "lib/util/path.h"

namespace cushim {

void HeaderSearch::Use(const SearchOrder& order) {
  if (order == order_) return;
  order_ = order;
  ++generation_;
  angled_hits_.clear();
  quoted_hits_.clear();
  dirs_.clear();
  quote_dirs_ = 0;
  // Compilers drop a directory that they have already, and a plain one that is also a system one.
  absl::flat_hash_set<absl::string_view> system;
  for (const SearchDir& dir : order) {
    if (dir.via >= Via::kSystem) system.insert(cache_.DirectoryAt(dir.path).real_path);
  }
  absl::flat_hash_set<std::pair<absl::string_view, bool>> seen;
  for (const SearchDir& dir : order) {
    const SourceCache::Directory& listing = cache_.DirectoryAt(dir.path);
    const bool is_demoted = dir.via < Via::kSystem && system.contains(listing.real_path);
    if (is_demoted) continue;
    const bool is_quote_dir = dir.via == Via::kQuote;
    const bool is_new = seen.emplace(listing.real_path, is_quote_dir).second;
    if (!is_new) continue;
    dirs_.push_back({dir.path, &listing});
    if (is_quote_dir) ++quote_dirs_;
  }
}

const SourceFile* HeaderSearch::TryPath(const std::string& path) {
  const SourceFile* file = cache_.File(path);
  if (file == nullptr && absent_ != nullptr) absent_->insert(path);
  return file;
}

HeaderSearch::Hit HeaderSearch::Search(const std::string& name, size_t first) {
  if (IsAbsolute(name)) return {TryPath(name)};
  const absl::string_view top = absl::string_view(name).substr(0, name.find('/'));
  for (size_t i = first; i < dirs_.size(); ++i) {
    // A listing lacks "." and "..", so it cannot rule out a name such as "../a.h".
    const bool may_have_it = absl::StartsWith(top, ".") || dirs_[i].listing->names.contains(top);
    if (!may_have_it) {
      if (absent_ != nullptr) absent_->insert(JoinPath(dirs_[i].path, top));
      continue;
    }
    if (const SourceFile* file = TryPath(JoinPath(dirs_[i].path, name))) {
      return {file, static_cast<int>(i)};
    }
  }
  return {};
}

HeaderSearch::Hit HeaderSearch::SearchOnce(Hits& known, const std::string& name, size_t first) {
  const auto [at, added] = known.try_emplace(name);
  if (added) at->second = Search(name, first);
  return at->second;
}

HeaderSearch::Hit HeaderSearch::Find(const std::string& name, bool quoted,
                                     absl::string_view beside) {
  if (!quoted) return SearchOnce(angled_hits_, name, quote_dirs_);
  if (const SourceFile* file = TryPath(JoinPath(beside, name))) return {file};
  return SearchOnce(quoted_hits_, name, /*first=*/0);
}

HeaderSearch::Hit HeaderSearch::FindNext(const std::string& name, int after) {
  return Search(name, after + 1);
}

}  // namespace cushim
