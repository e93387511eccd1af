// Creates, replaces and removes files, and decides which of them other users could tamper with.
#pragma once

#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/descriptor.h"

namespace cushim::os {

enum class Access {
  kPrivate,     // Only the owner may write, whatever the umask.
  kUsual,       // As the umask says.
  kExecutable,  // As kPrivate, and anyone may run it.
};

// Creates `dir` and its missing parents.
absl::Status MakeDirectories(const std::string& dir, Access access = Access::kPrivate);

// Keeps other users from reading anything below `dir`.
absl::Status CloseToOthers(const std::string& dir);

// Replaces `path` in one step, so that a reader or a kill never sees half of it.
absl::Status WriteAtomically(const std::string& path, absl::string_view text,
                             Access access = Access::kPrivate);

// Replaces `path` in one step by what `fill` writes. `fill` returns false if it fails.
absl::Status WriteAtomically(const std::string& path,
                             absl::FunctionRef<bool(const Descriptor&)> fill, Access access);

// Writes to `path` as a compiler would: in place, and through a symlink or to a device.
absl::Status WriteInPlace(const std::string& path, absl::string_view text);

// Adds `text` to the end of a private file in one write, so that parallel writers do not mix.
// Returns the size of the file.
absl::StatusOr<int64_t> AppendToFile(const std::string& path, absl::string_view text);

// Creates an empty file, failing if it exists. Of many callers at once, one succeeds.
absl::Status CreateMarker(const std::string& path);

absl::Status MakeSymlink(const std::string& target, const std::string& path);
absl::Status Rename(const std::string& from, const std::string& to);

// Removes a file or a whole directory, without following symlinks.
void Remove(const std::string& path);

// Whether `path` belongs to this user, and nobody else may write to it.
bool IsPrivate(const std::string& path);

// Whether `dir` and those above it are closed to other users, who could otherwise replace their
// entries. A sticky directory such as /tmp is accepted, unless the next one down is a stranger's.
bool IsSafeFromOthers(const std::string& dir);

// Whether all who can change `path` can also change the directory `model`.
bool IsAsSafeAs(const std::string& path, const std::string& model);

// Creates `dir` if need be, and lets the same users change it as can change `model`.
absl::Status MakeDirectoryLike(const std::string& dir, const std::string& model);

// Waits for an exclusive lock on `dir`, which lasts until the descriptor is closed.
Descriptor LockDirectory(const std::string& dir);

// Whether `path` exists, and not because some stranger left it in a public directory. The owner of
// `peer` is no stranger.
bool HasFamiliarOwner(const std::string& path, const std::string& peer);

std::string UserId();

// A new private directory, whose name starts with `prefix`.
absl::StatusOr<std::string> MakeUniqueDirectory(const std::string& parent,
                                                absl::string_view prefix);

// A private directory that is removed with this object.
class TemporaryDirectory {
 public:
  static absl::StatusOr<TemporaryDirectory> Create(const std::string& parent,
                                                   absl::string_view prefix);
  TemporaryDirectory(TemporaryDirectory&& other) noexcept { path_.swap(other.path_); }
  TemporaryDirectory& operator=(TemporaryDirectory&& other) noexcept {
    path_.swap(other.path_);
    return *this;
  }
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }

 private:
  explicit TemporaryDirectory(std::string path) : path_(std::move(path)) {}
  std::string path_;
};

}  // namespace cushim::os
