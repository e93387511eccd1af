// Starts programs, and tells facts about this process.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "lib/os/environment.h"
#include "lib/util/text.h"

namespace cushim::os {

struct Program {
  std::string file;    // What is executed.
  const Words& words;  // The arguments, from the program's own name on.
};

// Becomes the program. Returns only if that failed.
absl::Status Exec(const Program& program, const Environment& env);

struct SpawnOptions {
  int streams[3] = {-1, -1, -1};  // Standard input, output and error; -1 to inherit.
  const char* directory = nullptr;
  const sigset_t* signal_mask = nullptr;
  bool ignore_sigchld = false;
  bool own_group = false;   // Lets the child be killed with all that it has started.
  std::vector<int> closed;  // The descriptors that the child must not inherit.
};

// Starts a child that is killed if the calling thread dies.
absl::StatusOr<pid_t> Spawn(const Program& program, const Environment& env,
                            const SpawnOptions& options);

struct Captured {
  bool succeeded = false;
  std::string output;
  std::string errors;
};

// Gets standard output piece by piece, so that none of it is kept.
using OutputTaker = std::function<void(absl::string_view)>;

// Runs `words` in `directory` with no input and no inherited descriptor, for what it prints. Past
// the `time_limit` it is killed with its children, and that is an error. Safe to call from many
// threads.
absl::StatusOr<Captured> Capture(const Words& words, const Environment& env,
                                 const std::string& directory,
                                 std::optional<std::chrono::seconds> time_limit = std::nullopt,
                                 const OutputTaker& take_output = nullptr);

struct RunningProgram {
  std::string executable;  // Empty if the process had ended.
  Environment env;
};

// Runs `words`, and looks at its process once something reads its standard input. For a script,
// that shows which program it has become by `exec`, and with which variables.
absl::StatusOr<RunningProgram> InspectWhileItReads(const Words& words, const Environment& env,
                                                   const std::string& directory,
                                                   std::chrono::seconds time_limit);

// False after `unshare --pid` without a new /proc, where a child's number names another process.
bool ProcHasOwnPids();

// The executable of this process, with symlinks resolved.
std::string OwnExecutable();

// The path by which this process was started, which may be a symlink.
std::string InvokedPath();

// The most memory that any child which has ended, or one of its own, had in use.
int64_t PeakBytesOfChildren();

struct Ancestor {
  std::string name;
  std::string directory;
  Words command;         // Cut off after a few thousand bytes.
  std::string identity;  // Unlike a process id, this is never used again.
  pid_t process = 0;
};

// The parent of this process, then its parent, and so on.
std::vector<Ancestor> Ancestors(size_t at_most);

}  // namespace cushim::os
