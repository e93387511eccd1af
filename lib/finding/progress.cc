#include "lib/finding/progress.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/descriptor.h"

namespace cushim {

ProgressBar::ProgressBar(std::string label, size_t total)
    : label_(std::move(label)), total_(total), shown_(total > 0 && os::IsTerminal(os::kStderr)) {}

ProgressBar::~ProgressBar() {
  if (shown_) os::WriteAll(os::kStderr, "\r\x1b[K");
}

void ProgressBar::Advance() {
  constexpr size_t kWidth = 30;
  const size_t done = ++done_;
  if (!shown_ || done * 200 / total_ == (done - 1) * 200 / total_) return;
  const size_t filled = done * kWidth / total_;
  os::WriteAll(os::kStderr,
               absl::StrCat("\r", label_, " [", std::string(filled, '#'),
                            std::string(kWidth - filled, ' '), "] ", done, "/", total_));
}

}  // namespace cushim
