// The compile commands of a build, wherever they are to be had, and the choice among them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/build/build.h"
#include "lib/build/compilation_database.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

struct Database {
  std::string file;  // What the commands were read from.
  Build build;
  BuildCommands commands;
  // The commands are those of a build directory's compile_commands.json, which leaves out the
  // compiles that custom commands run.
  bool lacks_custom_commands = false;
};

// `path` is a build directory or a JSON file. Empty means the working directory, or its "build".
absl::StatusOr<Database> LoadDatabase(const std::string& path, const os::Environment& env);

// The commands to judge. Each list that is not empty narrows the choice.
struct Filter {
  Words targets;
  Words paths;  // Source files, or directories that hold some.
};

// Whether each command is chosen, given the target of each. Fails if a name or path matches none.
absl::StatusOr<std::vector<bool>> Choose(const Filter& filter, const BuildCommands& commands,
                                         const Words& targets);

}  // namespace cushim
