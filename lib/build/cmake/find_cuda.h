// The nvcc commands of CMake's old FindCUDA module. The build runs a generated script for each
// file, so these commands are in neither the build files nor compile_commands.json.
#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "lib/build/compilation_database.h"

namespace cushim {

// Every command that runs such a script has this text.
inline constexpr absl::string_view kFindCudaMark = "generated_cubin_file:STRING=";

// The compile that `command` has a script run; empty if it runs no such script.
std::optional<BuildCommand> FindCudaCompile(const BuildCommand& command);

}  // namespace cushim
