#include "lib/state/directories.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim {
namespace {

absl::Status OpenToOthersError(const std::string& dir) {
  return absl::PermissionDeniedError(absl::StrCat(dir, ": another user could write there"));
}

// The paths of these entries of `dir`, by the time of their last change.
Words NewestFirst(const std::string& dir, const Words& names) {
  std::vector<std::pair<int64_t, std::string>> by_age;
  for (const std::string& name : names) {
    std::string path = JoinPath(dir, name);
    by_age.emplace_back(-os::ModifiedTime(path), std::move(path));
  }
  absl::c_sort(by_age);
  Words paths;
  for (auto& [age, path] : by_age) paths.push_back(std::move(path));
  return paths;
}

}  // namespace

Words CacheRoots(const os::Environment& env) {
  Words roots;
  const std::string cache = env.BaseDirectory("XDG_CACHE_HOME", ".cache");
  if (!cache.empty()) roots.push_back(JoinPath(cache, "cushim"));
  const std::string name = absl::StrCat("cushim-", os::UserId());
  roots.push_back(JoinPath(env.TemporaryDirectory(), name));
  return roots;
}

std::string DataRoot(const os::Environment& env) {
  const std::string data = env.BaseDirectory("XDG_DATA_HOME", ".local/share");
  if (data.empty()) return "";
  return JoinPath(data, "cushim");
}

absl::Status MakeTrustedDirectory(const std::string& dir) {
  std::string existing = dir;
  while (!os::Exists(existing)) existing = Dirname(existing);
  // The existing part is checked first, so that nothing is created in a stranger's directory.
  if (!os::IsSafeFromOthers(existing)) return OpenToOthersError(existing);
  RETURN_IF_ERROR(os::MakeDirectories(dir));
  if (!os::IsPrivate(dir) || !os::IsSafeFromOthers(dir)) return OpenToOthersError(dir);
  return absl::OkStatus();
}

absl::Status MakeCacheRoot(const std::string& root) {
  RETURN_IF_ERROR(MakeTrustedDirectory(root));
  return os::CloseToOthers(root);
}

std::string OwnDirectoryIn(const std::string& build_dir) { return JoinPath(build_dir, ".cushim"); }

absl::Status MakeDirectoryInBuild(const std::string& dir, const std::string& build_dir) {
  const std::string own = OwnDirectoryIn(build_dir);
  if (dir != own) RETURN_IF_ERROR(MakeDirectoryInBuild(own, build_dir));
  const bool is_new = !os::Exists(dir);
  RETURN_IF_ERROR(os::MakeDirectoryLike(dir, build_dir));
  if (!os::IsAsSafeAs(dir, build_dir)) return OpenToOthersError(dir);
  if (is_new && dir == own) return os::WriteAtomically(JoinPath(own, ".gitignore"), "*\n");
  return absl::OkStatus();
}

void Prune(const std::string& dir, size_t limit) {
  const Words names = os::List(dir);
  if (names.size() <= limit) return;
  const Words paths = NewestFirst(dir, names);
  for (size_t i = limit * 3 / 4; i < paths.size(); ++i) os::Remove(paths[i]);
}

void PruneToSize(const std::string& dir, int64_t bytes) {
  // Each file is charged one disk block on top of its size.
  constexpr int64_t kBlock = 4096;
  for (const std::string& path : NewestFirst(dir, os::List(dir))) {
    bytes -= os::StatusOf(path).size + kBlock;
    if (bytes < 0) os::Remove(path);
  }
}

}  // namespace cushim
