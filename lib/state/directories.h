// Where state lives, whether such a place can be trusted, and how it is kept from growing.
#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// For what can be rebuilt, best first: the user's cache, then a temporary directory.
Words CacheRoots(const os::Environment& env);

// For what a configure step may record. Never pruned. Empty with no home.
std::string DataRoot(const os::Environment& env);

// Creates `dir`, and fails if another user could change what is in it: state decides what gets
// compiled.
absl::Status MakeTrustedDirectory(const std::string& dir);

// The same for one of the CacheRoots, which is also closed to other readers, since it holds command
// lines.
absl::Status MakeCacheRoot(const std::string& root);

// The directory in which cushim keeps what belongs to a build.
std::string OwnDirectoryIn(const std::string& build_dir);

// Creates that directory, or `dir` directly below it. It is open to the build directory's users,
// and this fails if it is open to any others.
absl::Status MakeDirectoryInBuild(const std::string& dir, const std::string& build_dir);

// If `dir` has more than `limit` entries, removes the oldest until three quarters of that remain.
void Prune(const std::string& dir, size_t limit);

// Removes the oldest files of `dir` until the rest take no more room than `bytes`.
void PruneToSize(const std::string& dir, int64_t bytes);

}  // namespace cushim
