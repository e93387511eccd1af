// The commands of all of a project's CMake files, in the order in which a configure step meets
// them.
#pragma once

#include <string>
#include <vector>

#include "lib/build/build.h"
#include "lib/build/cmake/lists.h"
#include "lib/util/text.h"

namespace cushim {

class CMakeProject {
 public:
  struct Command : CMakeCommand {
    std::string file;
    bool has_known_order = false;  // Whether it is known when CMake runs the command.
    bool always_runs = false;      // No condition, loop or function stands above it, in any file.
  };

  CMakeProject() = default;
  // Reads the files that the build's last configure step read, without CMake's own and cushim's.
  explicit CMakeProject(const Build& build);

  const std::vector<Command>& commands() const { return commands_; }

  // The commands that give `variable` a value by that name.
  std::vector<const Command*> SettersOf(const std::string& variable) const;

  // Whether all commands that may give `variable` a value are known to come before that line.
  bool IsSetBefore(const std::string& variable, const std::string& file, size_t line) const;

 private:
  void Read(const std::string& file, bool has_known_order, bool always_runs);
  std::string TakeFileOf(const Command& command);

  Words unread_;
  std::vector<Command> commands_;
};

}  // namespace cushim
