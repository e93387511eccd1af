// Shows how far a long job has come: as a bar on a terminal, and elsewhere as a line now and then.
#pragma once

#include <chrono>
#include <mutex>
#include <string>

#include "lib/os/descriptor.h"

namespace cushim {

class ProgressBar {
 public:
  using Clock = std::chrono::steady_clock;

  ProgressBar(std::string label, size_t total, int fd = os::kStderr,
              Clock::duration between_lines = std::chrono::seconds(5));
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();  // Clears the bar.

  // Safe to call from many threads.
  void Advance();

 private:
  void DrawBar() const;
  void PrintLineIfDue();

  std::string label_;
  size_t total_;
  int fd_;
  bool is_bar_;
  Clock::duration between_lines_;
  std::mutex mutex_;
  Clock::time_point last_line_ = Clock::now();
  size_t done_ = 0;
};

}  // namespace cushim
