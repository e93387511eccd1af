// A progress bar on standard error, if that is a terminal.
#pragma once

#include <atomic>
#include <string>

namespace cushim {

class ProgressBar {
 public:
  ProgressBar(std::string label, size_t total);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();  // Clears the line.

  // Safe to call from many threads.
  void Advance();

 private:
  std::string label_;
  size_t total_;
  bool shown_;
  std::atomic<size_t> done_ = 0;
};

}  // namespace cushim
