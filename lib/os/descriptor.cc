#include "lib/os/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"

namespace cushim::os {
namespace {

// Whether a failed read or write is worth repeating. Waits first if the descriptor is not ready.
bool AwaitRetry(int fd, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd ready = {fd, event, 0};
  poll(&ready, 1, -1);
  return true;
}

}  // namespace

void Descriptor::Close() {
  if (fd_ >= 0) close(std::exchange(fd_, -1));
}

Descriptor Own(int fd) {
  Descriptor owned(fd);
  if (fd < 0 || fd > kStderr) return owned;
  return Descriptor(fcntl(fd, F_DUPFD_CLOEXEC, kStderr + 1));
}

bool WriteAll(int fd, absl::string_view data) {
  while (!data.empty()) {
    const ssize_t written = write(fd, data.data(), data.size());
    if (written >= 0) {
      data.remove_prefix(written);
    } else if (!AwaitRetry(fd, POLLOUT)) {
      return false;
    }
  }
  return true;
}

bool ReadChunks(int fd, const std::function<bool(absl::string_view)>& take) {
  // The buffer is small, because touching a fresh page of the stack costs more than another read.
  char buffer[8192];
  while (true) {
    const ssize_t size = read(fd, buffer, sizeof buffer);
    if (size < 0 && AwaitRetry(fd, POLLIN)) continue;
    if (size <= 0) return size == 0;
    if (!take({buffer, static_cast<size_t>(size)})) return true;
  }
}

bool ReadLines(int fd, size_t longest, absl::FunctionRef<void(absl::string_view)> take) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzdopen(dup(fd), "r"), gzclose);
  std::string partial;
  char buffer[16384];
  int size = 0;
  while ((size = gzread(file.get(), buffer, sizeof buffer)) > 0) {
    absl::string_view chunk(buffer, size);
    while (const void* newline = std::memchr(chunk.data(), '\n', chunk.size())) {
      const size_t end = static_cast<const char*>(newline) - chunk.data();
      if (partial.empty()) {
        take({chunk.data(), std::min(end, longest)});
      } else {
        partial.append(chunk.data(), std::min(end, longest - partial.size()));
        take(partial);
        partial.clear();
      }
      chunk.remove_prefix(end + 1);
    }
    absl::StrAppend(&partial, chunk.substr(0, longest - partial.size()));
  }
  if (!partial.empty()) take(partial);
  return size == 0;
}

Descriptor MemoryFile() { return Own(memfd_create("cushim", MFD_CLOEXEC)); }

std::string ReadFromStart(const Descriptor& file) {
  constexpr size_t kLimit = size_t{1} << 30;
  std::string text;
  lseek(file.get(), 0, SEEK_SET);
  ReadChunks(file.get(), [&](absl::string_view chunk) {
    absl::StrAppend(&text, chunk);
    return text.size() < kLimit;
  });
  return text;
}

bool CopyBytes(const Descriptor& from, int64_t offset, int64_t size, const Descriptor& to) {
  const off_t end = offset + size;
  for (off_t at = offset; at < end;) {
    if (sendfile(to.get(), from.get(), &at, end - at) <= 0) return false;
  }
  return true;
}

int TerminalWidth(int fd) {
  winsize size = {};
  if (ioctl(fd, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col;
}

bool IsTerminal(int fd) { return isatty(fd) == 1; }

bool IsNullDevice(int fd) {
  struct stat info = {};
  // On Linux, /dev/null is the character device 1:3.
  return fstat(fd, &info) == 0 && S_ISCHR(info.st_mode) && info.st_rdev == makedev(1, 3);
}

}  // namespace cushim::os
