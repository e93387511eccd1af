// Tries a toolchain on a small program. Version numbers and a toolkit's own guards miss much of
// what can be wrong with one.
#pragma once

#include <string>

#include "lib/command/invocation.h"
#include "lib/explain/machine.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// Builds the small program in a temporary directory, with `directory` as the compiler's working
// directory. A pass of nvcc's trial is remembered for as long as the tools and the headers stay the
// same.
TrialResult RunTrial(const Trial& trial, const std::string& directory, const os::Environment& env);

// The compiler of a command that is parsed in full, with the flags that bear on its toolchain.
Words ToolchainOf(const Invocation& invocation);

}  // namespace cushim
