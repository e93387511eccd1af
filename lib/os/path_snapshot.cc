#include "lib/os/path_snapshot.h"

#include "absl/algorithm/container.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim::os {

void PathSnapshot::Add(const std::string& path) {
  if (directories_.contains(path) || links_.contains(path)) return;
  const FileStatus status = LinkStatusOf(path);
  if (status.type == FileStatus::Type::kDirectory) directories_[path] = status;
  if (status.type == FileStatus::Type::kSymlink) {
    links_[path] = status;
    Add(Tidy(JoinPath(RealPath(Dirname(path)), ReadLink(path))));
  }
  if (Dirname(path) != path) Add(Dirname(path));
}

std::string PathSnapshot::DigestOfLinks() const {
  Hasher hasher;
  for (const auto& [path, status] : links_) hasher.AddWords({path, ReadLink(path)});
  return hasher.Finish();
}

bool PathSnapshot::HasLinkNewerThan(int64_t time) const {
  return absl::c_any_of(links_, [&](const auto& link) { return link.second.ChangedSince(time); });
}

bool PathSnapshot::IsUntouched() const {
  for (const auto& [path, before] : links_) {
    if (LinkStatusOf(path) != before) return false;
  }
  for (const auto& [path, before] : directories_) {
    // A new file in a directory sets both of its times, and a rename of the directory only one.
    const FileStatus now = LinkStatusOf(path);
    const bool was_renamed = now.changed != before.changed && now.changed != now.modified;
    if (now.inode != before.inode || was_renamed) return false;
  }
  return true;
}

}  // namespace cushim::os
