#include "lib/state/build_state.h"

#include <cstdint>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/os/writing.h"
#include "lib/state/directories.h"
#include "lib/state/migrations.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"

namespace cushim {
namespace {

constexpr size_t kMostBuilds = 1000;
constexpr size_t kMostInGroup = 20000;

// Whether `place`, below the cache directory `root`, exists and no other user can change it.
bool IsUsersOwn(const std::string& place, const std::string& root) {
  return os::IsPrivate(place) && os::IsPrivate(root) && os::IsSafeFromOthers(place);
}

// A file that is still being written has a dot in its name.
bool IsDraft(const std::string& name) { return absl::StrContains(name, '.'); }

}  // namespace

BuildState::BuildState(const Build& build, const os::Environment& env)
    : build_dir_(build.path), is_cmake_(build.is_cmake) {
  if (is_cmake_) {
    places_ = {OwnDirectoryIn(build_dir_)};
    if (IsTrusted(places_[0]) && os::IsDirectory(places_[0])) {
      dir_ = places_[0];
      return;
    }
  }
  // A directory that is deleted and made again is another build.
  const int64_t birth = os::BirthTime(build_dir_);
  for (const std::string& root : CacheRoots(env)) {
    std::string place = absl::StrCat(root, "/builds/", Digest({build_dir_}));
    if (!HoldsStateOfVersion01(place, birth)) absl::StrAppend(&place, "-", birth);
    if (dir_.empty() && IsUsersOwn(place, root)) dir_ = place;
    places_.push_back(std::move(place));
  }
}

bool BuildState::IsInBuild(const std::string& path) const {
  return is_cmake_ && IsWithin(path, places_[0]);
}

// Whoever can write to the build directory can already edit the build's commands.
bool BuildState::IsTrusted(const std::string& path) const {
  if (IsInBuild(path)) return os::IsAsSafeAs(path, build_dir_);
  return os::IsPrivate(path);
}

absl::Status BuildState::MakeDirectory(const std::string& dir) const {
  if (IsInBuild(dir)) return MakeDirectoryInBuild(dir, build_dir_);
  return MakeTrustedDirectory(dir);
}

void BuildState::CreateInBestPlace() {
  for (const std::string& place : places_) {
    const bool in_build = IsInBuild(place);
    // A place outside the build is ROOT/builds/NAME.
    if (!in_build && !MakeCacheRoot(Dirname(Dirname(place))).ok()) continue;
    if (!MakeDirectory(place).ok() || !IsTrusted(place)) continue;
    dir_ = place;
    if (!in_build) Prune(Dirname(place), kMostBuilds);
    return;
  }
}

std::string BuildState::PathForWriting(absl::string_view name) {
  if (dir_.empty()) CreateInBestPlace();
  if (dir_.empty()) return "";
  std::string path = JoinPath(dir_, name);
  const std::string group = Dirname(path);
  if (!MakeDirectory(group).ok() || !IsTrusted(group)) return "";
  // Listing a group is slow. Names are digests, so this prunes on one write in 256.
  if (absl::EndsWith(name, "00")) Prune(group, kMostInGroup);
  return path;
}

std::optional<Record> BuildState::Load(absl::string_view format, absl::string_view name) const {
  const std::string path = JoinPath(dir_, name);
  if (dir_.empty() || !IsTrusted(path)) return std::nullopt;
  const std::string group = Dirname(path);
  if (group != dir_ && !IsTrusted(group)) return std::nullopt;
  return Deserialize(format, os::ReadFile(path).value_or(""));
}

Words BuildState::NamesIn(absl::string_view group) const {
  if (dir_.empty()) return {};
  Words names = os::List(JoinPath(dir_, group));
  std::erase_if(names, IsDraft);
  for (std::string& name : names) name = JoinPath(group, name);
  return names;
}

void BuildState::Save(absl::string_view format, absl::string_view name, const Record& record) {
  const std::string path = PathForWriting(name);
  if (!path.empty()) os::WriteAtomically(path, Serialize(format, record)).IgnoreError();
}

void BuildState::Remove(absl::string_view name) {
  if (!dir_.empty()) os::Remove(JoinPath(dir_, name));
}

os::Descriptor BuildState::Lock() {
  const bool is_writable = !PathForWriting("lock").empty();
  if (!is_writable) return {};
  return os::LockDirectory(dir_);
}

bool BuildState::MarkPrinted(const Words& topic) {
  const std::string name = absl::StrCat("told-1/", Digest(topic));
  // Only a file that exists is trusted, so this finds a marker that an earlier caller has left.
  if (!dir_.empty() && IsTrusted(JoinPath(dir_, name))) return false;
  const std::string path = PathForWriting(name);
  return path.empty() || !absl::IsAlreadyExists(os::CreateMarker(path));
}

// A state directory is named by a digest, so the build's path is read from its last run or from one
// of its repairs.
Words DirectoriesWithStateBelow(const std::string& dir, const os::Environment& env) {
  Words below;
  for (const std::string& root : CacheRoots(env)) {
    Words files = os::Glob(root, "builds/*/last-run");
    for (const std::string& group : os::Glob(root, "builds/*/repairs")) {
      const Words names = os::List(group);
      if (!names.empty()) files.push_back(JoinPath(group, names[0]));
    }
    for (const std::string& file : files) {
      if (!os::IsPrivate(file)) continue;
      const std::string text = os::ReadFile(file).value_or("");
      // Both kinds of record have a "directory", so each is read in the format that it states.
      const std::string format = text.substr(0, text.find('\n'));
      const std::string named = ValueOf(Deserialize(format, text).value_or(Record()), "directory");
      if (named != dir && IsWithin(named, dir)) AddOnce(below, named);
    }
  }
  return below;
}

}  // namespace cushim
