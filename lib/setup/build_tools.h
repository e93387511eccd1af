// What CMake, Meson, autoconf and PyTorch need beyond the links on PATH, each through a means that
// only that tool reads. None of it changes which compiler the tool chooses.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Set by `run` to the directory of the files for these tools.
inline constexpr absl::string_view kSetupVariable = "CUSHIM_SETUP";

// Whether `run` puts a link in front of the program of this name, to add to its arguments.
bool IsBuildTool(absl::string_view name);

struct BuildToolFiles {
  std::string dir;          // The value for kSetupVariable.
  std::string config_site;  // The value for autoconf's CONFIG_SITE.
};

// Stores the tools' files below `root`. `launcher` is the text of a script that stands for cushim,
// and PATH has the compiler links already.
absl::StatusOr<BuildToolFiles> StoreBuildToolFiles(const std::string& root,
                                                   const std::string& launcher,
                                                   const os::Environment& env);

bool IsCMakeConfigure(const Words& command);

// Gives a configure step of CMake or Meson the arguments and the environment that it needs.
void AdaptBuildTool(Words& command, os::Environment& env);

}  // namespace cushim
