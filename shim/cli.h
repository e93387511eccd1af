// The command line of cushim's own commands, as opposed to the programs that it launches.
#pragma once

#include "lib/command/chain.h"

namespace cushim {

// Whether the words ask for one of cushim's own commands or for help, and not for a compiler.
bool IsForCli(const Chain& chain);

// Returns the status to exit with.
int RunCli(Chain chain);

}  // namespace cushim
