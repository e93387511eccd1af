// Where the files go that a configure step may record the paths of.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/locate/contents.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// PATH, CMake or a file that CMake generates gives each of these a meaning, however it is quoted.
inline constexpr char kNotForBuildFiles[] = ":;\n\"\\|";

// The directories that may hold a set-up, best first: the data directory, then a temporary one that
// later commands will find again.
Words SetupRoots(const os::Environment& env);

// Puts `entries` in the directory ROOT/GROUP/v1-DIGEST, where the digest is that of the entries,
// and returns its path. Fails if `root` has one of kNotForBuildFiles.
absl::StatusOr<std::string> Store(const std::string& root, absl::string_view group,
                                  std::vector<ViewEntry> entries);

}  // namespace cushim
