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
namespace {

mode_t ModeOfNewFile(Access access) {
  if (access == Access::kUsual) return 0666;
  if (access == Access::kPrivate) return 0644;
  return 0755;
}

}  // namespace

absl::Status MakeDirectories(const std::string& dir, Access access) {
  if (IsDirectory(dir)) return absl::OkStatus();
  const std::string parent = Dirname(dir);
  if (parent != dir) {
    RETURN_IF_ERROR(MakeDirectories(parent, access));
  }
  const mode_t mode = access == Access::kUsual ? 0777 : 0755;
  if (mkdir(dir.c_str(), mode) == 0) return absl::OkStatus();
  absl::Status failure = ErrnoAbout(dir);
  // Another process may have made the directory meanwhile.
  if (IsDirectory(dir)) return absl::OkStatus();
  return failure;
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
  // The name has the time too, as process ids repeat between machines that share a directory.
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::string draft = absl::StrCat(path, ".", getpid(), ".", now);
  const Descriptor file =
      Own(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, ModeOfNewFile(access)));
  if (!file.valid()) return ErrnoAbout(path);
  absl::Status status = fill(file) ? Rename(draft, path) : ErrnoAbout(path);
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

absl::Status WriteInPlace(const std::string& path, absl::string_view text) {
  const Descriptor file = Own(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file.valid() || !WriteAll(file.get(), text)) return ErrnoAbout(path);
  return absl::OkStatus();
}

absl::StatusOr<int64_t> AppendToFile(const std::string& path, absl::string_view text) {
  const Descriptor file =
      Own(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file.valid() || !WriteAll(file.get(), text)) return ErrnoAbout(path);
  return lseek(file.get(), 0, SEEK_CUR);
}

absl::Status CreateMarker(const std::string& path) {
  const Descriptor file = Own(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (file.valid()) return absl::OkStatus();
  if (errno == EEXIST) return absl::AlreadyExistsError(path);
  return ErrnoAbout(path);
}

absl::Status MakeSymlink(const std::string& target, const std::string& path) {
  if (symlink(target.c_str(), path.c_str()) != 0) return ErrnoAbout(path);
  return absl::OkStatus();
}

absl::Status Rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return ErrnoAbout(to);
  return absl::OkStatus();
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
  // Whether the directory that was looked at last belongs to neither root nor this user.
  bool below_is_foreign = false;
  for (std::string above = RealPath(dir); above != Dirname(above); above = Dirname(above)) {
    struct stat info = {};
    if (stat(above.c_str(), &info) != 0) return false;
    // Many systems give each user a group of their own, and a umask that lets it write.
    const bool is_own_group = info.st_gid == getegid();
    const bool others_can_write =
        (info.st_mode & S_IWOTH) != 0 || (!is_own_group && (info.st_mode & S_IWGRP) != 0);
    const bool is_sticky = (info.st_mode & S_ISVTX) != 0;
    if (others_can_write && (below_is_foreign || !is_sticky)) return false;
    // On a cluster, homes often lie below a directory that some account other than root looks
    // after. That is accepted, unless anyone could have made that directory, or this is root.
    const bool is_roots = info.st_uid == 0 || (info.st_uid == kUnmapped && is_sticky);
    below_is_foreign = !is_roots && info.st_uid != geteuid();
    if (below_is_foreign && geteuid() == 0) return false;
  }
  return true;
}

bool IsAsSafeAs(const std::string& path, const std::string& model) {
  struct stat info = {};
  struct stat dir = {};
  if (lstat(path.c_str(), &info) != 0 || stat(model.c_str(), &dir) != 0) return false;
  // In a sticky directory, others can add entries and cannot change those that are there.
  const bool is_sticky = (dir.st_mode & S_ISVTX) != 0;
  const bool model_is_open_to_all = !is_sticky && (dir.st_mode & S_IWOTH) != 0;
  const bool model_is_open_to_group = !is_sticky && (dir.st_mode & S_IWGRP) != 0;
  if (model_is_open_to_all) return true;
  if (S_ISLNK(info.st_mode) && IsPrivate(path)) return true;

  const bool owner_is_trusted = info.st_uid == dir.st_uid || info.st_uid == 0 ||
                                info.st_uid == geteuid() || model_is_open_to_group;
  if (!owner_is_trusted || (info.st_mode & S_IWOTH) != 0) return false;
  const bool group_is_trusted = model_is_open_to_group && info.st_gid == dir.st_gid;
  return group_is_trusted || (info.st_mode & S_IWGRP) == 0;
}

absl::Status MakeDirectoryLike(const std::string& dir, const std::string& model) {
  struct stat like = {};
  if (stat(model.c_str(), &like) != 0) return ErrnoAbout(model);
  const bool made = mkdir(dir.c_str(), 0755) == 0;
  const Descriptor opened = Own(open(dir.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!opened.valid()) return ErrnoAbout(dir);
  // A directory that is someone else's, or is shared already, keeps its owner and mode.
  if (!made && !IsPrivate(dir)) return absl::OkStatus();
  // Root gives the directory to the model's owner. Anyone else can choose the group at most.
  constexpr auto kSameOwner = static_cast<uid_t>(-1);
  const uid_t owner = geteuid() == 0 ? like.st_uid : kSameOwner;
  const bool same_group = fchown(opened.get(), owner, like.st_gid) == 0;
  const bool is_sticky = (like.st_mode & S_ISVTX) != 0;
  // Others get the model's write permission, unless the model is sticky and so protects its entries
  // from them. With S_ISGID, new entries get the directory's group.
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
  if (info.st_uid == 0 || info.st_uid == geteuid()) return true;
  if (stat(peer.c_str(), &other) == 0 && other.st_uid == info.st_uid) return true;
  struct stat parent = {};
  return stat(Dirname(path).c_str(), &parent) == 0 && (parent.st_mode & S_IWOTH) == 0;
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
