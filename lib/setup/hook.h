// The CMake hook, which puts cushim in front of every compile and link.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/locate/contents.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// A file that runs `preamble`, then the hook with `launcher` (a program and its settings).
absl::StatusOr<std::string> WriteHook(const Words& launcher, absl::string_view preamble,
                                      const os::Environment& env);

// The hook that is installed beside this executable, or else a written one.
absl::StatusOr<std::string> HookPath(const Words& settings, const os::Environment& env);

// The shell command that adds the hook to a configured build.
std::string HookCommand(const std::string& build_dir);

// `text` as one CMake argument in which nothing is evaluated.
std::string CMakeLiteral(absl::string_view text);

// Puts `entries` under the data directory, where they stay, and returns their root.
absl::StatusOr<std::string> StorePermanently(absl::string_view group, std::vector<Entry> entries,
                                             const os::Environment& env);

}  // namespace cushim
