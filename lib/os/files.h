// Looking at and reading files and directories.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/os/descriptor.h"
#include "lib/util/text.h"

namespace cushim::os {

bool Exists(const std::string& path);
bool IsDirectory(const std::string& path);
bool IsFile(const std::string& path);  // A regular file, or a symlink to one.
bool IsExecutable(const std::string& path);
bool SameFile(const std::string& a, const std::string& b);

// Looks for files by name in many directories. Those of one build share most of their path, which
// the kernel then walks once.
class FileFinder {
 public:
  explicit FileFinder(std::string_view name) : name_(name) {}
  bool IsIn(std::string_view dir);

 private:
  std::string_view name_;
  std::string_view previous_;  // The caller keeps each directory's text alive.
  std::string shared_;
  Descriptor shared_dir_;
  std::string rest_;
};

// Text that changes whenever the file is replaced or written to; empty if there is no file.
std::string Stamp(const std::string& path);

// Nanoseconds since the epoch; 0 if there is no file.
int64_t ModifiedTime(const std::string& path);

// With symlinks resolved; merely tidied if the path does not exist.
std::string RealPath(const std::string& path);

// What a symlink holds; empty for anything else.
std::string ReadLink(const std::string& path);

// Where a chain of symlinks ends. Cheaper than RealPath, which also resolves each directory.
std::string FollowLinks(std::string path);

std::string WorkingDirectory();

// The sorted names in a directory; empty if it cannot be read.
Words List(const std::string& dir);

// Existing paths that match `pattern` under `root`, sorted. Only `pattern` has wildcards.
Words Glob(const std::string& root, std::string_view pattern);

// Refuses all but regular files: opening a pipe would take data meant for someone else.
absl::StatusOr<Descriptor> OpenFile(const std::string& path);

// Opens anything that can be read, pipes too.
absl::StatusOr<Descriptor> OpenStream(const std::string& path);

// A regular file of at most `limit` bytes.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit = size_t{64} << 20);

// At most the first `size` bytes of a regular file; empty if it cannot be read.
std::string ReadHead(const std::string& path, size_t size);

// A digest of a file of any size; that of an empty file if it cannot be read.
std::string DigestOfFile(const std::string& path);

// "PATH: what errno says".
absl::Status ErrnoAbout(std::string_view path);

}  // namespace cushim::os
