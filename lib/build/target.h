// Tells from a command's file names which of the build's targets it belongs to.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "lib/command/invocation.h"

namespace cushim {

// The build system's name for what the command belongs to. If no object's path shows that, a link
// gives the name of its output, and any other command an empty string.
std::string TargetOf(const Invocation& invocation);

// The command's target, or the name of its output if the target does not show.
std::string TargetOrOutputOf(const Invocation& invocation);

// The target that the object file at `path` belongs to; empty if the path does not show it.
std::string TargetOfObject(absl::string_view path);

// Whether the command is one that CMake's old FindCUDA module wrote, by its output's name.
bool IsOfFindCuda(const Invocation& invocation);

}  // namespace cushim
