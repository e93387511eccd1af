// Runs a program in place of this process as far as anyone outside can tell, but holds back what
// it prints, so that a failed attempt can be thrown away and the program run again.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <functional>

#include "absl/status/statusor.h"
#include "lib/os/environment.h"
#include "lib/os/process.h"
#include "lib/os/spool.h"

namespace cushim::os {

struct Attempt {
  int wait_status = 0;
  bool interrupted = false;  // A signal came for this process while the program ran.
  Spool output;
  Spool errors;  // Holds standard output too when both go to one place, to keep their order.

  int64_t duration_us = 0;

  bool succeeded() const { return wait_status == 0; }

  // Whether the program failed in an ordinary way, and nothing of it has been shown.
  bool can_retry() const;

  // Shows what the program printed.
  void Show();

  // The status to exit with. If a signal killed the program, this process dies of it here.
  int ExitStatus() const;
};

// Looks at a running child, and returns how long to wait before the next look.
using Watcher = std::function<std::chrono::milliseconds(pid_t child)>;

class Supervisor {
 public:
  struct Options {
    bool replay_input = false;  // Give each attempt all of standard input.
    bool hold_output = true;    // False if the program needs the real standard output.
    bool hold_errors = true;
  };

  explicit Supervisor(Options options);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // An error means that the program did not start, and that it can still be run directly.
  // `meanwhile` is called once the program has started, and must not throw.
  absl::StatusOr<Attempt> Run(const Program& program, const Environment& env,
                              const std::function<void()>& meanwhile,
                              const Watcher& watch = nullptr);

 private:
  absl::Status RewindInput();

  Options options_;
  bool sigchld_was_ignored_;
  off_t input_start_ = -1;
};

}  // namespace cushim::os
