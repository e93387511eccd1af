// nvcc's --threads, which compiles for several architectures side by side. It changes no output.
#pragma once

#include <vector>

#include "lib/command/invocation.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim {

// An nvcc command and its environment with --threads taken out, wherever it was given.
struct ThreadlessCommand {
  Words command;
  os::Environment env;
  std::vector<int> threads;  // The values that were taken out. The last counts, and 0 is all cores.
};

// `nvcc` needs Detail::kFull.
ThreadlessCommand WithoutThreads(const Invocation& nvcc, os::Environment env);

}  // namespace cushim
