// The commands of a CMakeLists.txt, as they are written.
#pragma once

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "lib/build/build.h"
#include "lib/util/text.h"

namespace cushim {

struct CMakeCommand {
  struct Word {
    std::string text;  // Without quotation marks.
    size_t line = 0;   // Lines count from 0.
    size_t column = 0;
    size_t size = 0;  // As written.
  };

  std::string name;  // In lower case.
  std::vector<Word> arguments;
  size_t first_line = 0;
  size_t last_line = 0;
  int depth = 0;                // How many conditions, loops and functions it is in.
  bool is_in_function = false;  // Or in a macro.

  bool is_search() const { return IsOneOf(name, {"find_path", "find_library", "find_file"}); }

  // Empty if the command has no such argument.
  std::string Argument(size_t index) const {
    if (index >= arguments.size()) return "";
    return arguments[index].text;
  }
  // The command on one line, with one blank between arguments, and without quotation marks.
  std::string Text() const;
};

std::vector<CMakeCommand> ParseCMakeCommands(absl::string_view text);

// The CMakeLists.txt of the directory that makes `target`; empty if that does not show.
std::string ListFileOf(const std::string& target, const Build& build);

}  // namespace cushim
