// `cushim run` and `cushim shellenv`: an environment in which any build system finds the one
// resolved install, and runs its compilers through cushim.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/finding/finding.h"
#include "lib/locate/install.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Setup {
  os::Environment env;
  Findings findings;              // An error among them means that the build must not start.
  std::vector<Install> supplied;  // The installs that `env` points the build at.
};

// `settings` are "key=value" words. `command` is what will be run, if that is known. Setting up an
// environment that is set up already gives the same result.
absl::StatusOr<Setup> SetUp(const Words& settings, os::Environment env, const Words& command);

// Commands for bash or zsh that turn `before` into `after`.
std::string ShellCommands(const os::Environment& before, const os::Environment& after);

}  // namespace cushim
