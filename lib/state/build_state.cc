#include "lib/state/build_state.h"

#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/state/directories.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr size_t kMostBuilds = 1000;
constexpr size_t kMostInGroup = 50000;

}  // namespace

BuildState::BuildState(const std::string& build_dir, bool is_cmake, const os::Environment& env,
                       bool writable)
    : env_(env), build_dir_(build_dir), writable_(writable) {
  // Whoever can write to the build directory itself can already edit the build's commands.
  if (is_cmake) own_dir_ = JoinPath(build_dir, ".cushim");
  if (is_cmake && os::IsPrivate(own_dir_) && os::IsDirectory(own_dir_)) dir_ = own_dir_;
  if (!dir_.empty()) return;
  for (const std::string& dir : SharedDirs()) {
    if (own_dir_.empty()) own_dir_ = dir;
    if (dir_.empty() && os::IsPrivate(dir) && os::IsPrivate(Dirname(Dirname(dir))) &&
        os::IsSafeFromOthers(dir)) {
      dir_ = dir;
    }
  }
}

Words BuildState::SharedDirs() const {
  Words dirs = CacheRoots(env_);
  for (std::string& dir : dirs) dir += Cat("/builds/", Digest({build_dir_}));
  return dirs;
}

std::string BuildState::PathForWriting(std::string_view name) {
  if (!writable_) return "";
  if (dir_.empty() && Dirname(own_dir_) == build_dir_ && os::MakeDirectories(own_dir_).ok() &&
      os::IsPrivate(own_dir_)) {
    dir_ = own_dir_;
    os::WriteAtomically(JoinPath(dir_, ".gitignore"), "*\n").IgnoreError();
  }
  for (const std::string& dir : dir_.empty() ? SharedDirs() : Words()) {
    if (!MakeTrustedDirectory(Dirname(Dirname(dir))).ok() || !MakeTrustedDirectory(dir).ok()) {
      continue;
    }
    dir_ = dir;
    Prune(Dirname(dir), kMostBuilds);
    break;
  }
  if (dir_.empty()) return "";
  std::string path = JoinPath(dir_, name);
  const std::string group = Dirname(path);
  if (!os::MakeDirectories(group).ok() || !os::IsPrivate(group)) return "";
  // Names are hashes, so this is one write in 256.
  if (name.ends_with("00")) Prune(group, kMostInGroup);
  return path;
}

std::optional<Record> BuildState::Load(std::string_view format, std::string_view name) const {
  if (dir_.empty()) return std::nullopt;
  const std::string path = JoinPath(dir_, name);
  std::optional<Record> record = LoadRecord(format, path);
  if (record && Has(name, "/") && !os::IsPrivate(Dirname(path))) return std::nullopt;
  return record;
}

void BuildState::Save(std::string_view format, std::string_view name, const Record& record) {
  const std::string path = PathForWriting(name);
  if (!path.empty()) os::WriteAtomically(path, Serialize(format, record)).IgnoreError();
}

void BuildState::Remove(std::string_view name) {
  if (writable_ && !dir_.empty()) os::Remove(JoinPath(dir_, name));
}

Words BuildState::NamesIn(std::string_view group) const {
  Words names = dir_.empty() ? Words() : os::List(JoinPath(dir_, group));
  std::erase_if(names, [](const std::string& name) { return Has(name, "."); });  // Drafts.
  for (std::string& name : names) name = JoinPath(group, name);
  return names;
}

bool BuildState::MarkPrinted(const Words& topic) {
  const std::string name = Cat("told-1/", Digest(topic));
  if (!dir_.empty() && os::IsPrivate(JoinPath(dir_, name))) return false;
  const std::string path = PathForWriting(name);
  return path.empty() || !absl::IsAlreadyExists(os::CreateMarker(path));
}

}  // namespace cushim
