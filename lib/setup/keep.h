// Copies the set-up into a build directory before a configure step records any of its paths, so
// that the build needs nothing from the home directory of whoever configured it.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/environment.h"

namespace cushim {

// The name by which CMake and configure scripts run cushim, since only they know their directory.
inline constexpr absl::string_view kKeepProgram = "cushim-keep";

struct KeptSetup {
  using Copies = std::vector<std::pair<std::string, std::string>>;  // Each directory, and its copy.

  os::Environment env;  // With the paths of the copies.
  Copies copies;
};

// Copies the set-up that `run` has put in `env`. Fails if the path of `build_dir` has a character
// that some tool would not take literally. A blank is allowed if the build system `takes_blanks`.
absl::StatusOr<KeptSetup> KeepSetupIn(const std::string& build_dir, bool takes_blanks,
                                      const os::Environment& env);

// Calls KeepSetupIn, and returns the commands that make a configure step use the copies. The
// `language` is "cmake" or "sh".
absl::StatusOr<std::string> KeepingCommands(absl::string_view language,
                                            const std::string& build_dir,
                                            const os::Environment& env);

// Tells the user that the build will depend on the set-up where it is.
void WarnNotKept(const absl::Status& why, const os::Environment& env);

}  // namespace cushim
