#include "lib/os/writing.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim::os {

absl::Status MakeDirectories(const std::string& dir, Access access) {
  if (IsDirectory(dir)) return absl::OkStatus();
  if (const std::string parent = Dirname(dir); parent != dir) {
    RETURN_IF_ERROR(MakeDirectories(parent, access));
  }
  if (mkdir(dir.c_str(), access == Access::kUsual ? 0777 : 0755) == 0) return absl::OkStatus();
  absl::Status failure = ErrnoAbout(dir);
  return IsDirectory(dir) ? absl::OkStatus() : failure;
}

absl::Status CloseToOthers(const std::string& dir) {
  struct stat info = {};
  if (stat(dir.c_str(), &info) != 0) return ErrnoAbout(dir);
  const bool is_open = (info.st_mode & (S_IRWXG | S_IRWXO)) != 0;
  if (is_open && chmod(dir.c_str(), S_IRWXU) != 0) return ErrnoAbout(dir);
  return absl::OkStatus();
}

absl::Status WriteAtomically(const std::string& path, absl::string_view text, Access access) {
  return WriteAtomically(
      path, [&](const Descriptor& file) { return WriteAll(file.get(), text); }, access);
}

absl::Status WriteAtomically(const std::string& path,
                             absl::FunctionRef<bool(const Descriptor&)> fill, Access access) {
  // Process ids repeat between containers and machines that share a directory; with the time, not.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string draft = absl::StrCat(path, ".", getpid(), ".", now);
  const Descriptor file =
      Own(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
               access == Access::kUsual ? 0666 : (access == Access::kPrivate ? 0644 : 0755)));
  if (!file.valid()) return ErrnoAbout(path);
  absl::Status status = fill(file) ? Rename(draft, path) : ErrnoAbout(path);
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

absl::Status WriteInPlace(const std::string& path, absl::string_view text) {
  const Descriptor file = Own(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return file.valid() && WriteAll(file.get(), text) ? absl::OkStatus() : ErrnoAbout(path);
}

absl::StatusOr<int64_t> AppendToFile(const std::string& path, absl::string_view text) {
  const Descriptor file =
      Own(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file.valid() || !WriteAll(file.get(), text)) return ErrnoAbout(path);
  return lseek(file.get(), 0, SEEK_CUR);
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
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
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

bool IsAsSafeAs(const std::string& path, const std::string& model) {
  struct stat info = {};
  struct stat dir = {};
  if (lstat(path.c_str(), &info) != 0 || stat(model.c_str(), &dir) != 0) return false;
  // In a sticky directory, others can add entries and cannot change those that are there.
  const mode_t open_to = (dir.st_mode & S_ISVTX) != 0 ? 0 : dir.st_mode & (S_IWGRP | S_IWOTH);
  if ((open_to & S_IWOTH) != 0 || (S_ISLNK(info.st_mode) && IsPrivate(path))) return true;
  const bool owner_can =
      info.st_uid == dir.st_uid || info.st_uid == 0 || info.st_uid == geteuid() || open_to != 0;
  const bool group_can = open_to != 0 && info.st_gid == dir.st_gid;
  return owner_can && (info.st_mode & S_IWOTH) == 0 && ((info.st_mode & S_IWGRP) == 0 || group_can);
}

absl::Status MakeDirectoryLike(const std::string& dir, const std::string& model) {
  struct stat like = {};
  if (stat(model.c_str(), &like) != 0) return ErrnoAbout(model);
  const bool made = mkdir(dir.c_str(), 0755) == 0;
  const Descriptor opened = Own(open(dir.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!opened.valid()) return ErrnoAbout(dir);
  if (!made && !IsPrivate(dir)) return absl::OkStatus();
  // Root leaves it to the model's owner. Anyone else can choose the group at most.
  const bool same_group = fchown(opened.get(), geteuid() == 0 ? like.st_uid : -1, like.st_gid) == 0;
  const bool is_sticky = (like.st_mode & S_ISVTX) != 0;
  if (same_group && !is_sticky) fchmod(opened.get(), (like.st_mode & 0777) | 0755 | S_ISGID);
  return absl::OkStatus();
}

Descriptor LockDirectory(const std::string& dir) {
  Descriptor lock = Own(open(dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  flock(lock.get(), LOCK_EX);
  return lock;
}

bool HasFamiliarOwner(const std::string& path, const std::string& peer) {
  struct stat info = {};
  struct stat other = {};
  if (stat(path.c_str(), &info) != 0) return false;
  return info.st_uid == 0 || info.st_uid == geteuid() ||
         (stat(peer.c_str(), &other) == 0 && other.st_uid == info.st_uid) ||
         (stat(Dirname(path).c_str(), &other) == 0 && (other.st_mode & S_IWOTH) == 0);
}

std::string UserId() { return std::to_string(geteuid()); }

absl::StatusOr<std::string> MakeUniqueDirectory(const std::string& parent,
                                                absl::string_view prefix) {
  std::string path = JoinPath(parent, absl::StrCat(prefix, "XXXXXX"));
  if (mkdtemp(path.data()) == nullptr) return ErrnoAbout(parent);
  return path;
}

absl::StatusOr<TemporaryDirectory> TemporaryDirectory::Create(const std::string& parent,
                                                              absl::string_view prefix) {
  ASSIGN_OR_RETURN(std::string path, MakeUniqueDirectory(parent, prefix));
  return TemporaryDirectory(std::move(path));
}

TemporaryDirectory::~TemporaryDirectory() {
  if (!path_.empty()) Remove(path_);
}

}  // namespace cushim::os
