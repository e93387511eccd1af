// Reads and writes compile_commands.json.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/util/text.h"

namespace cushim {

inline constexpr size_t kMaxDatabaseBytes = size_t{1} << 30;

struct BuildCommand {
  std::string directory;
  std::string file;
  std::string output;

  // The command is kept as one string, which takes a third of the memory of a list.
  std::string text;
  bool is_list = false;  // `text` is arguments that each end in a NUL, not a shell command.

  void SetArguments(const Words& arguments);
};

using BuildCommands = std::vector<BuildCommand>;

// One compiler command of a build, with its directory and launchers.
struct CompilerCall {
  std::string directory;
  Words launchers;  // Whatever stands before the compiler.
  Words command;    // The compiler and its arguments; empty if no known compiler is run.
};

// Picks the compiler's part out of "cd DIR && LAUNCHER COMPILER ... && :".
absl::StatusOr<CompilerCall> ParseCompilerCall(const BuildCommand& command);

// Errors give the entry, or the line and column. Relative directories are taken from `base`.
absl::StatusOr<BuildCommands> ParseCompilationDatabase(absl::string_view json,
                                                       const std::string& base);

absl::StatusOr<std::string> FormatCompilationDatabase(const BuildCommands& commands);

}  // namespace cushim
