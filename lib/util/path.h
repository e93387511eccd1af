// Path arithmetic on strings. Nothing here looks at the file system.
#pragma once

#include <string>

#include "absl/strings/match.h"
#include "absl/strings/string_view.h"

namespace cushim {

inline bool IsAbsolute(absl::string_view path) { return absl::StartsWith(path, "/"); }

// `name` under `dir`, or `name` itself if it is absolute.
std::string JoinPath(absl::string_view dir, absl::string_view name);

// The parent of `path`: "/" for the root, "." for a bare name.
std::string Dirname(absl::string_view path);

absl::string_view Basename(absl::string_view path);

// The last dot of the file name and what follows it; empty if there is none.
absl::string_view Extension(absl::string_view path);

// Drops "." components and repeated or trailing slashes. ".." stays, as it may follow a symlink.
std::string Tidy(absl::string_view path);

// As Tidy, but also folds "..", so the result is only for messages and for comparing names.
std::string ForDisplay(const std::string& path);

// Whether `path` is `dir` or lies below it.
bool IsWithin(absl::string_view path, absl::string_view dir);

}  // namespace cushim
