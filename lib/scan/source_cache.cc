#include "lib/scan/source_cache.h"

#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim {

const SourceFile* SourceCache::File(const std::string& path) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = files_.find(path); known != files_.end()) return known->second.get();
  }
  // Headers that include each other through ".." would otherwise have endless names.
  if (absl::StrContains(path, "/.")) {
    const std::string plain = JoinPath(os::RealPath(Dirname(path)), Basename(path));
    if (plain != path) return File(plain);
  }
  // Read outside the lock. Two threads may do the same work; the first to finish counts.
  std::shared_ptr<const SourceFile> file;
  if (os::IsFile(path)) {
    const absl::StatusOr<std::string> text = os::ReadFile(path);
    file = std::make_shared<SourceFile>(
        SourceFile{path, text.ok() ? ScanDirectives(*text) : Directives(), text.ok()});
  }
  const std::lock_guard lock(mutex_);
  return files_.try_emplace(path, std::move(file)).first->second.get();
}

const SourceCache::Listing& SourceCache::Names(const std::string& dir) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<const Listing>& listing = listings_[dir];
  if (listing == nullptr) {
    const Words names = os::List(dir);
    listing = std::make_unique<Listing>(names.begin(), names.end());
  }
  return *listing;
}

}  // namespace cushim
