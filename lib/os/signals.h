// Lets work that has files or programs to clean up end in good order when a signal comes.
#pragma once

#include <csignal>
#include <vector>

namespace cushim::os {

// The signals by which a user or a build tool stops a command.
inline constexpr int kStopSignals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

bool IsIgnored(int signal);

// While this object lives, a stop signal does not end the process. The signal kills the programs
// that are being asked something and keeps new ones from starting, so that the work fails and
// destructors run. The process dies of the signal when this object is destroyed.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  static bool HasArrived();

 private:
  std::vector<int> caught_;
};

}  // namespace cushim::os
