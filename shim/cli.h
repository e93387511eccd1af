// The command line of cushim's own commands, as opposed to the programs that it launches.
#pragma once

#include "lib/command/chain.h"

namespace cushim {

bool IsForCli(const Chain& chain);
int RunCli(Chain chain);

}  // namespace cushim
