// Starting programs, and facts about this process.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim::os {

struct Program {
  std::string file;    // What is executed.
  const Words& words;  // Its arguments, from its own name on.
};

// Becomes the program. Returns only if that failed.
absl::Status Exec(const Program& program, const Environment& env);

struct SpawnOptions {
  int streams[3] = {-1, -1, -1};  // Standard input, output and error; -1 to inherit.
  const char* directory = nullptr;
  const sigset_t* signal_mask = nullptr;
  bool ignore_sigchld = false;
};

// Starts a child that is killed if the calling thread dies.
absl::StatusOr<pid_t> Spawn(const Program& program, const Environment& env,
                            const SpawnOptions& options);

struct Captured {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

// Runs `words` in `directory` with no input, for what it prints. Safe to call from many threads.
absl::StatusOr<Captured> Capture(const Words& words, const Environment& env,
                                 const std::string& directory);

// What `words` prints on standard output, in English; empty if it cannot be run.
std::string OutputOf(const Words& words, Environment env);

// The executable of this process, with symlinks resolved.
std::string OwnExecutable();

// The path by which this process was started, which may be a symlink.
std::string InvokedPath();

struct Ancestor {
  std::string name;
  std::string directory;
  std::string arguments;  // The first of them, each followed by a NUL.
};

// The parent of this process, then its parent, and so on.
std::vector<Ancestor> Ancestors(size_t at_most);

}  // namespace cushim::os
