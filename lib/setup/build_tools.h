// What CMake, Meson, autoconf and PyTorch need beyond the links on PATH, each through a means that
// only that tool reads. None of it changes which compiler the tool chooses.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Set by `run` to the directory of the files for these tools.
inline constexpr absl::string_view kSetupVariable = "CUSHIM_SETUP";

// Whether `run` puts a link in front of the program of this name, to add to its arguments.
bool IsBuildTool(absl::string_view name);

// Stores the tools' files below `root`, and sets their variables. `launcher` stands for cushim, and
// PATH has the links already.
absl::Status SetUpBuildTools(const std::string& root, const std::string& launcher,
                             os::Environment& env);

// `command` with the arguments that it needs, if it is a configure step of CMake or Meson.
Words AdaptBuildTool(Words command, const os::Environment& env);

}  // namespace cushim
