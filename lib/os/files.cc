#include "lib/os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <ctime>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/util/digest.h"
#include "lib/util/path.h"
#include "lib/util/status.h"

namespace cushim::os {
namespace {

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// S_IFREG, S_IFDIR and so on; 0 if there is no such file.
mode_t TypeOf(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return 0;
  return info.st_mode & S_IFMT;
}

FileStatus StatusFrom(const struct stat& info) {
  FileStatus::Type type = FileStatus::Type::kOther;
  if (S_ISREG(info.st_mode)) type = FileStatus::Type::kFile;
  if (S_ISDIR(info.st_mode)) type = FileStatus::Type::kDirectory;
  if (S_ISLNK(info.st_mode)) type = FileStatus::Type::kSymlink;
  return {.type = type,
          .inode = info.st_ino,
          .size = info.st_size,
          .modified = Nanoseconds(info.st_mtim),
          .changed = Nanoseconds(info.st_ctim),
          .links = info.st_nlink};
}

}  // namespace

bool Exists(const std::string& path) { return TypeOf(path) != 0; }
bool IsDirectory(const std::string& path) { return TypeOf(path) == S_IFDIR; }
bool IsFile(const std::string& path) { return TypeOf(path) == S_IFREG; }

bool IsExecutable(const std::string& path) {
  return IsFile(path) && access(path.c_str(), X_OK) == 0;
}

bool SameFile(const std::string& a, const std::string& b) {
  struct stat first = {};
  struct stat second = {};
  if (stat(a.c_str(), &first) != 0 || stat(b.c_str(), &second) != 0) return false;
  return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

FileStatus StatusOf(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return {};
  return StatusFrom(info);
}

FileStatus LinkStatusOf(const std::string& path) {
  struct stat info = {};
  if (lstat(path.c_str(), &info) != 0) return {};
  return StatusFrom(info);
}

// The device number is left out, as it differs between machines that mount one network file system.
std::string FileStatus::stamp() const {
  if (type == Type::kAbsent) return "";
  return absl::StrCat(inode, ":", size, ":", changed);
}

bool FileStatus::ChangedSince(int64_t time) const {
  constexpr int64_t kSecond = 1'000'000'000;
  // Some file systems keep only whole seconds, or only even ones.
  const bool may_be_rounded = changed % kSecond == 0;
  if (may_be_rounded) return changed + 2 * kSecond >= time;
  return changed >= time;
}

int64_t FileClock() {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return Nanoseconds(now);
}

std::string Stamp(const std::string& path) { return StatusOf(path).stamp(); }

int64_t ModifiedTime(const std::string& path) { return LinkStatusOf(path).modified; }

int64_t BirthTime(const std::string& path) {
  struct statx info = {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &info) != 0) return 0;
  if ((info.stx_mask & STATX_BTIME) == 0) return 0;
  return Nanoseconds({info.stx_btime.tv_sec, info.stx_btime.tv_nsec});
}

std::string RealPath(const std::string& path) {
  char buffer[PATH_MAX];
  if (realpath(path.c_str(), buffer) == nullptr) return Tidy(path);
  return buffer;
}

std::string ReadLink(const std::string& path) {
  char buffer[PATH_MAX];
  const ssize_t size = readlink(path.c_str(), buffer, sizeof buffer);
  if (size <= 0) return "";
  return std::string(buffer, size);
}

std::string FollowLinks(std::string path) {
  constexpr int kMostHops = 40;  // As in the kernel.
  for (int hops = 0; hops < kMostHops; ++hops) {
    const std::string link = ReadLink(path);
    if (link.empty()) break;
    path = JoinPath(Dirname(path), link);
  }
  return path;
}

std::string WorkingDirectory() {
  char buffer[PATH_MAX];
  if (getcwd(buffer, sizeof buffer) == nullptr) return ".";
  return buffer;
}

Words List(const std::string& dir) {
  Words names;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(dir.c_str()), closedir);
  if (stream == nullptr) return names;
  while (const dirent* entry = readdir(stream.get())) {
    const absl::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  absl::c_sort(names);
  return names;
}

Words Glob(const std::string& root, absl::string_view pattern) {
  Words paths = {root};
  for (const absl::string_view piece : absl::StrSplit(pattern, '/', absl::SkipEmpty())) {
    if (piece == ".") continue;
    const std::string part(piece);
    Words next;
    for (const std::string& dir : paths) {
      if (!absl::StrContains(part, "*")) {
        next.push_back(JoinPath(dir, part));
        continue;
      }
      for (const std::string& name : List(dir)) {
        if (fnmatch(part.c_str(), name.c_str(), 0) == 0) next.push_back(JoinPath(dir, name));
      }
    }
    paths = std::move(next);
  }
  std::erase_if(paths, [](const std::string& path) { return !Exists(path); });
  return paths;
}

absl::StatusOr<Descriptor> OpenFile(const std::string& path) {
  const mode_t type = TypeOf(path);
  if (type == 0) return ErrnoAbout(path);
  if (type != S_IFREG)
    return absl::InvalidArgumentError(absl::StrCat(path, ": not a regular file"));
  return OpenStream(path);
}

absl::StatusOr<Descriptor> OpenStream(const std::string& path) {
  Descriptor file = Own(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return ErrnoAbout(path);
  return file;
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) {
  ASSIGN_OR_RETURN(const Descriptor file, OpenFile(path));
  struct stat info = {};
  if (fstat(file.get(), &info) != 0) return ErrnoAbout(path);
  std::string text;
  bool too_large = static_cast<size_t>(info.st_size) > limit;
  if (!too_large) text.reserve(info.st_size);
  const auto take = [&](absl::string_view chunk) {
    too_large = too_large || text.size() + chunk.size() > limit;
    if (!too_large) absl::StrAppend(&text, chunk);
    return !too_large;
  };
  if (!ReadChunks(file.get(), take)) return ErrnoAbout(path);
  if (too_large) {
    return absl::ResourceExhaustedError(
        absl::StrCat(path, ": larger than the limit of ", limit >> 20, " MiB"));
  }
  return text;
}

std::string ReadHead(const std::string& path, size_t size) {
  const absl::StatusOr<Descriptor> file = OpenFile(path);
  if (!file.ok()) return "";
  std::string head(size, '\0');
  head.resize(std::max<ssize_t>(read(file->get(), head.data(), size), 0));
  return head;
}

absl::StatusOr<MappedFile> MappedFile::Open(const std::string& path) {
  ASSIGN_OR_RETURN(const Descriptor file, OpenFile(path));
  MappedFile mapped;
  const size_t size = lseek(file.get(), 0, SEEK_END);
  mapped.size_ = size;
  if (size == 0) return mapped;
  void* const data = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) return ErrnoAbout(path);
  mapped.data_.reset(static_cast<const char*>(data),
                     [data, size](const char*) { munmap(data, size); });
  return mapped;
}

std::string DigestOfFile(const std::string& path) {
  const absl::StatusOr<Descriptor> file = OpenFile(path);
  Hasher hasher;
  const auto take = [&](absl::string_view chunk) {
    hasher.Add(chunk);
    return true;
  };
  if (!file.ok() || !ReadChunks(file->get(), take)) return "";
  return hasher.Finish();
}

absl::Status ErrnoAbout(absl::string_view path) {
  const int error = errno;
  const std::string message = absl::StrCat(path, ": ", std::strerror(error));
  if (error == ENOENT) return absl::NotFoundError(message);
  return absl::UnavailableError(message);
}

}  // namespace cushim::os
