// What nvcc says that it would run for a command.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct NvccSteps {
  os::Environment env;       // The one that the steps run in, with the variables of nvcc.profile.
  std::vector<Words> steps;  // Each a program and its arguments.
  std::string depfile;       // Written by nvcc itself, and by no step. "-" is standard output.
  std::string remarks;       // nvcc's own messages.
  bool is_literal = true;    // False if the shell that runs a step would expand something in it.
};

// `nvcc --dryrun` prints a line for each variable that it sets and each step, after "#$ ".
NvccSteps ParseNvccSteps(absl::string_view text, os::Environment env);

// `command` is nvcc and its arguments. Fails if nvcc refuses them.
absl::StatusOr<NvccSteps> AskNvccSteps(Words command, const os::Environment& env,
                                       const std::string& directory);

}  // namespace cushim
