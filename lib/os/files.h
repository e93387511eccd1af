// Looks at files and directories, and reads them.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/descriptor.h"
#include "lib/util/text.h"

namespace cushim::os {

bool Exists(const std::string& path);
bool IsDirectory(const std::string& path);
bool IsFile(const std::string& path);  // A regular file, or a symlink to one.
bool IsExecutable(const std::string& path);
bool SameFile(const std::string& a, const std::string& b);

// What the file system says of a path. Times are in nanoseconds since the epoch.
struct FileStatus {
  enum class Type { kAbsent, kFile, kDirectory, kSymlink, kOther };

  Type type = Type::kAbsent;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t modified = 0;
  int64_t changed = 0;  // The ctime, which a rename also updates and no program can set.
  uint64_t links = 0;

  std::string stamp() const;  // See Stamp.
  // Whether the file may have changed at or after `time`, as far as its coarse clock can tell.
  bool ChangedSince(int64_t time) const;

  bool operator==(const FileStatus&) const = default;
};

// Follows symlinks.
FileStatus StatusOf(const std::string& path);

// As StatusOf, but of a symlink itself.
FileStatus LinkStatusOf(const std::string& path);

// The time that a file would get if it were written now.
int64_t FileClock();

// Text that changes whenever the file is replaced or written to; empty if there is no file.
std::string Stamp(const std::string& path);

// Nanoseconds since the epoch; 0 if there is no file. For a symlink, this is the link's own time.
int64_t ModifiedTime(const std::string& path);

// When the file was created; 0 if there is no file, or the file system does not say.
int64_t BirthTime(const std::string& path);

// `path` with symlinks resolved, or merely tidied if it does not exist.
std::string RealPath(const std::string& path);

// What a symlink holds; empty for anything else.
std::string ReadLink(const std::string& path);

// Where a chain of symlinks ends. Cheaper than RealPath, which also resolves each directory.
std::string FollowLinks(std::string path);

std::string WorkingDirectory();

// The sorted names in a directory; empty if it cannot be read.
Words List(const std::string& dir);

// Existing paths that match `pattern` under `root`, sorted. Only those parts of `pattern` that have
// a "*" are wildcards.
Words Glob(const std::string& root, absl::string_view pattern);

// Refuses all but regular files: opening a pipe would take data meant for someone else.
absl::StatusOr<Descriptor> OpenFile(const std::string& path);

// Opens anything that can be read, pipes too.
absl::StatusOr<Descriptor> OpenStream(const std::string& path);

// A regular file of at most `limit` bytes.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit = size_t{64} << 20);

// At most the first `size` bytes of a regular file; empty if it cannot be read.
std::string ReadHead(const std::string& path, size_t size);

// A regular file of any size, mapped into memory.
class MappedFile {
 public:
  static absl::StatusOr<MappedFile> Open(const std::string& path);

  absl::string_view bytes() const { return {data_.get(), size_}; }

 private:
  std::shared_ptr<const char> data_;
  size_t size_ = 0;
};

// DigestOfBytes for a file of any size; empty if it cannot be read.
std::string DigestOfFile(const std::string& path);

// "PATH: what errno says".
absl::Status ErrnoAbout(absl::string_view path);

}  // namespace cushim::os
