// The CMake hook, which puts cushim in front of every compile and link.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// The text of the hook. What comes before it may set the list _cushim_launcher.
absl::string_view HookText();

// The path of a hook that runs cushim with these "key=value" settings. That is the installed hook
// if it will do, and otherwise one that this function writes.
absl::StatusOr<std::string> HookPath(const Words& settings, const os::Environment& env);

// `text` as one CMake argument in which nothing is evaluated.
std::string CMakeLiteral(absl::string_view text);

}  // namespace cushim
