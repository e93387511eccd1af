// Path arithmetic on strings. Nothing here looks at the file system.
#pragma once

#include <string>
#include <string_view>

namespace cushim {

inline bool IsAbsolute(std::string_view path) { return path.starts_with('/'); }

// `name` under `dir`, or `name` itself if it is absolute.
std::string JoinPath(std::string_view dir, std::string_view name);

// The parent of `path`: "/" for the root, "." for a bare name.
std::string Dirname(std::string_view path);

std::string_view Basename(std::string_view path);

// The last dot of the file name and what follows it; empty if there is none.
std::string_view Extension(std::string_view path);

// Drops "." components and repeated or trailing slashes. ".." stays: it may follow a symlink.
std::string Tidy(std::string_view path);

// Whether `path` is `dir` or lies below it.
bool IsWithin(std::string_view path, std::string_view dir);

}  // namespace cushim
