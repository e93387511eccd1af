// Where state lives, whether such a place can be trusted, and how it is kept from growing.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The directories for what can be made again, best first: the user's cache, then a temporary
// directory.
Words CacheRoots(const os::Environment& env);

// The directory for files whose paths a configure step may record, which is therefore never pruned.
// Empty if the user has no home.
std::string DataRoot(const os::Environment& env);

// Creates `dir`, and fails if another user could change what is in it: state decides what gets
// compiled.
absl::Status MakeTrustedDirectory(const std::string& dir);

// Creates one of the CacheRoots as a trusted directory. Others may not even read it, since it holds
// command lines.
absl::Status MakeCacheRoot(const std::string& root);

// The directory in which cushim keeps what belongs to a build.
std::string OwnDirectoryIn(const std::string& build_dir);

// Creates `dir`, which is OwnDirectoryIn(build_dir) or directly below that, for the same users as
// the build directory. Fails if any other user could write there.
absl::Status MakeDirectoryInBuild(const std::string& dir, const std::string& build_dir);

// If `dir` has more than `limit` entries, removes the oldest until three quarters of that remain.
void Prune(const std::string& dir, size_t limit);

// Removes the oldest files of `dir` until the rest take no more room than `bytes`.
void PruneToSize(const std::string& dir, int64_t bytes);

}  // namespace cushim
