#include "lib/finding/progress.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/finding/finding.h"

namespace cushim {

ProgressBar::ProgressBar(std::string label, size_t total, int fd, Clock::duration between_lines)
    : label_(std::move(label)),
      total_(total),
      fd_(fd),
      is_bar_(total > 0 && os::IsTerminal(fd)),
      between_lines_(between_lines) {}

ProgressBar::~ProgressBar() {
  if (is_bar_) os::WriteAll(fd_, "\r\x1b[K");
}

void ProgressBar::Advance() {
  const std::lock_guard lock(mutex_);
  ++done_;
  if (is_bar_) {
    DrawBar();
  } else {
    PrintLineIfDue();
  }
}

void ProgressBar::PrintLineIfDue() {
  if (Clock::now() - last_line_ < between_lines_) return;
  last_line_ = Clock::now();
  os::WriteAll(fd_, LauncherLine(absl::StrCat(label_, " ", done_, "/", total_)));
}

void ProgressBar::DrawBar() const {
  constexpr size_t kWidth = 30;
  constexpr size_t kMostRedraws = 200;
  // However many items there are, the bar is drawn at most kMostRedraws times.
  const bool has_moved = done_ * kMostRedraws / total_ != (done_ - 1) * kMostRedraws / total_;
  if (!has_moved) return;
  const size_t filled = done_ * kWidth / total_;
  os::WriteAll(fd_, absl::StrCat("\r", label_, " [", std::string(filled, '#'),
                                 std::string(kWidth - filled, ' '), "] ", done_, "/", total_));
}

}  // namespace cushim
