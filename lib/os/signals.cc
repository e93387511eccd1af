#include "lib/os/signals.h"

#include <atomic>

namespace cushim::os {
namespace {

std::atomic<int> arrived_signal = 0;

}  // namespace

bool IsIgnored(int signal) {
  struct sigaction action = {};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

DeferredSignals::DeferredSignals() {
  for (const int signal : kStopSignals) {
    if (IsIgnored(signal)) continue;
    std::signal(signal, [](int arrived) { arrived_signal = arrived; });
    caught_.push_back(signal);
  }
}

DeferredSignals::~DeferredSignals() {
  for (const int signal : caught_) std::signal(signal, SIG_DFL);
  if (HasArrived()) raise(arrived_signal);
}

bool DeferredSignals::HasArrived() { return arrived_signal != 0; }

}  // namespace cushim::os
