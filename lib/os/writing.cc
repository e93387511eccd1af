#include "lib/os/writing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/text.h"

namespace cushim::os {

absl::Status MakeDirectories(const std::string& dir) {
  if (IsDirectory(dir)) return absl::OkStatus();
  if (const std::string parent = Dirname(dir); parent != dir) {
    if (absl::Status made = MakeDirectories(parent); !made.ok()) return made;
  }
  if (mkdir(dir.c_str(), 0755) == 0) return absl::OkStatus();
  absl::Status failure = ErrnoAbout(dir);
  return IsDirectory(dir) ? absl::OkStatus() : failure;
}

absl::Status WriteAtomically(const std::string& path, std::string_view text, Access access) {
  // Process ids repeat between containers and machines that share a directory; with the time, not.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string draft = Cat(path, ".", std::to_string(getpid()), ".", std::to_string(now));
  const Descriptor file = Own(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                   access == Access::kPrivate ? 0644 : 0666));
  if (!file.valid()) return ErrnoAbout(path);
  absl::Status status = WriteAll(file.get(), text) ? Rename(draft, path) : ErrnoAbout(path);
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

absl::Status WriteInPlace(const std::string& path, std::string_view text) {
  const Descriptor file = Own(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return file.valid() && WriteAll(file.get(), text) ? absl::OkStatus() : ErrnoAbout(path);
}

absl::Status CreateMarker(const std::string& path) {
  if (Own(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)).valid()) {
    return absl::OkStatus();
  }
  return errno == EEXIST ? absl::AlreadyExistsError(path) : ErrnoAbout(path);
}

absl::Status MakeSymlink(const std::string& target, const std::string& path) {
  return symlink(target.c_str(), path.c_str()) == 0 ? absl::OkStatus() : ErrnoAbout(path);
}

absl::Status Rename(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? absl::OkStatus() : ErrnoAbout(to);
}

void Remove(const std::string& path) {
  struct stat info = {};
  if (lstat(path.c_str(), &info) != 0) return;
  if (!S_ISDIR(info.st_mode)) {
    unlink(path.c_str());
    return;
  }
  for (const std::string& name : List(path)) Remove(JoinPath(path, name));
  rmdir(path.c_str());
}

bool IsPrivate(const std::string& path) {
  struct stat info = {};
  if (lstat(path.c_str(), &info) != 0 || info.st_uid != geteuid()) return false;
  if (S_ISLNK(info.st_mode) && stat(path.c_str(), &info) != 0) return false;
  return info.st_uid == geteuid() && (info.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

bool IsSafeFromOthers(const std::string& dir) {
  constexpr uid_t kUnmapped = 65534;  // How root looks from inside a user namespace.
  bool below_is_foreign = false;
  for (std::string above = RealPath(dir); above != Dirname(above); above = Dirname(above)) {
    struct stat info = {};
    if (stat(above.c_str(), &info) != 0) return false;
    // Many systems give each user a group of their own, and a umask that lets it write.
    const mode_t others = info.st_gid == getegid() ? S_IWOTH : S_IWOTH | S_IWGRP;
    if ((info.st_mode & others) != 0 && (below_is_foreign || (info.st_mode & S_ISVTX) == 0)) {
      return false;
    }
    // On a cluster, homes often lie below a directory that some account other than root looks
    // after. That is accepted, unless anyone could have made that directory, or this is root.
    below_is_foreign = info.st_uid != 0 && info.st_uid != geteuid() &&
                       !(info.st_uid == kUnmapped && (info.st_mode & S_ISVTX) != 0);
    if (below_is_foreign && geteuid() == 0) return false;
  }
  return true;
}

bool HasFamiliarOwner(const std::string& path, const std::string& peer) {
  struct stat info = {};
  struct stat other = {};
  if (stat(path.c_str(), &info) != 0) return false;
  return info.st_uid == 0 || info.st_uid == geteuid() ||
         (stat(peer.c_str(), &other) == 0 && other.st_uid == info.st_uid);
}

std::string UserId() { return std::to_string(geteuid()); }

absl::StatusOr<TemporaryDirectory> TemporaryDirectory::Create(const std::string& parent,
                                                              std::string_view prefix) {
  std::string path = JoinPath(parent, Cat(prefix, "XXXXXX"));
  if (mkdtemp(path.data()) == nullptr) return ErrnoAbout(parent);
  return TemporaryDirectory(std::move(path));
}

TemporaryDirectory::~TemporaryDirectory() {
  if (!path_.empty()) Remove(path_);
}

}  // namespace cushim::os
