// Measures and stops a child process with all that it has started.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace cushim::os {

// False if /proc lacks the lists of children, or is that of another PID namespace.
bool CanSeeProcessTrees();

struct TreeMemory {
  int64_t total = 0;    // Without what is mapped from files, which the kernel can take back.
  int64_t largest = 0;  // Of one process.
  pid_t largest_process = 0;
};
TreeMemory MemoryOfTree(pid_t root);

// Ends every process of the tree, and waits for them. Each first gets SIGTERM and a second in which
// to remove its files. A process with the name `driver` gets no SIGTERM, and is left to end when
// its children have. The caller still has to reap `root`.
void StopTree(pid_t root, const std::string& driver);

}  // namespace cushim::os
