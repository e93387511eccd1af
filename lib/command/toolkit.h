// Finds the CUDA toolkit behind a compiler.
#pragma once

#include <string>

#include "lib/command/invocation.h"
#include "lib/os/environment.h"

namespace cushim {

// The root of the toolkit that running `nvcc` uses. The file may be a symlink, a cache's link or a
// wrapper script.
std::string ToolkitRootOf(const std::string& nvcc, const os::Environment& env);

// The directory that holds the `include` and `lib` of the toolkit that nvcc, or clang in its CUDA
// mode, searches unasked. Empty for any other command.
std::string ImplicitToolkitDir(const Invocation& invocation, const os::Environment& env);

}  // namespace cushim
