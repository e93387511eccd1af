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

struct NvccCommand {
  Words command;
  os::Environment env;
};

// The command with `threads` in place of any --threads that it had.
NvccCommand WithThreads(const Words& command, const os::Environment& env,
                        const std::string& directory, int threads);

// The most threads that nvcc could keep busy. `nvcc` needs Detail::kFull.
int CountArchitectures(const Invocation& nvcc, const os::Environment& env);

// Whether this nvcc knows --threads, which came with CUDA 11.2.
bool HasThreadsOption(const std::string& nvcc, const os::Environment& env);

}  // namespace cushim
