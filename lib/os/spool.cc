#include "lib/os/spool.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "lib/util/path.h"

namespace cushim::os {
namespace {

constexpr size_t kInMemory = size_t{256} << 10;

// Writing past `ulimit -f` would kill this process, where the compiler wrote only to a pipe.
bool FitsFileSizeLimit(size_t size) {
  rlimit limit = {};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

// A file with no name, gone when it is closed.
Descriptor UnnamedFile(const std::string& temporary_dir) {
  std::string path = JoinPath(temporary_dir, "cushim-XXXXXX");
  Descriptor file = Own(mkostemp(path.data(), O_CLOEXEC));
  if (file.valid()) unlink(path.c_str());
  return file;
}

}  // namespace

void Spool::Add(absl::string_view data) {
  if (!released_ && Hold(data)) return;
  Release();
  intact_ = intact_ && WriteAll(destination_, data);
}

bool Spool::Hold(absl::string_view data) {
  if (head_.size() < kInMemory) {
    absl::StrAppend(&head_, data);
    return true;
  }
  if (!rest_.valid()) rest_ = UnnamedFile(temporary_dir_);
  if (!FitsFileSizeLimit(rest_size_ + data.size()) || !WriteAll(rest_.get(), data)) return false;
  rest_size_ += data.size();
  return true;
}

bool Spool::Release() {
  if (released_) return intact_;
  released_ = true;
  intact_ = WriteAll(destination_, head_);
  if (rest_size_ == 0) return intact_;
  lseek(rest_.get(), 0, SEEK_SET);
  size_t left = rest_size_;  // A failed write may have left more than this in the file.
  ReadChunks(rest_.get(), [&](absl::string_view chunk) {
    chunk = chunk.substr(0, left);
    left -= chunk.size();
    intact_ = intact_ && WriteAll(destination_, chunk);
    return intact_ && left > 0;
  });
  return intact_;
}

std::string Spool::Excerpt() const { return head_ + Tail(std::min(rest_size_, kInMemory)); }

std::optional<std::string> Spool::Whole(size_t limit) const {
  const size_t size = head_.size() + rest_size_;
  if (released_ || size > limit) return std::nullopt;
  std::string text = head_ + Tail(rest_size_);
  if (text.size() != size) return std::nullopt;
  return text;
}

std::string Spool::Tail(size_t size) const {
  if (size == 0) return "";
  std::string tail(size, '\0');
  const auto offset = static_cast<off_t>(rest_size_ - size);
  tail.resize(std::max<ssize_t>(pread(rest_.get(), tail.data(), size, offset), 0));
  return tail;
}

}  // namespace cushim::os
