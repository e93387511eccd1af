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
  return data.empty() ? "" : JoinPath(data, "cushim");
}

absl::Status MakeTrustedDirectory(const std::string& dir) {
  std::string existing = dir;
  while (!os::Exists(existing)) existing = Dirname(existing);
  const auto untrusted = [](const std::string& path) {
    return absl::PermissionDeniedError(absl::StrCat(path, ": another user could write there"));
  };
  // Checked first, so that nothing is created in a stranger's directory.
  if (!os::IsSafeFromOthers(existing)) return untrusted(existing);
  RETURN_IF_ERROR(os::MakeDirectories(dir));
  return os::IsPrivate(dir) && os::IsSafeFromOthers(dir) ? absl::OkStatus() : untrusted(dir);
}

void Prune(const std::string& dir, size_t limit) {
  const Words names = os::List(dir);
  if (names.size() <= limit) return;
  std::vector<std::pair<int64_t, std::string>> by_age;
  for (const std::string& name : names) {
    std::string path = JoinPath(dir, name);
    by_age.emplace_back(os::ModifiedTime(path), std::move(path));
  }
  absl::c_sort(by_age);
  by_age.resize(names.size() - limit * 3 / 4);
  for (const auto& [time, path] : by_age) os::Remove(path);
}

}  // namespace cushim
