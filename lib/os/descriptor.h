// An owned file descriptor, and whole reads and writes on any descriptor.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace cushim::os {

inline constexpr int kStdin = 0;
inline constexpr int kStdout = 1;
inline constexpr int kStderr = 2;

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { Close(); }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  void Close();

 private:
  int fd_ = -1;
};

// Takes ownership of a new descriptor, moving it above 2. If the caller left a standard stream
// closed, the descriptor would otherwise stand in for that stream.
Descriptor Own(int fd);

// Writes all of `data`, waiting if the descriptor is non-blocking.
bool WriteAll(int fd, absl::string_view data);

// Reads to the end in small chunks, or until `take` returns false. False on a read error.
bool ReadChunks(int fd, const std::function<bool(absl::string_view)>& take);

// Reads to the end line by line, in bounded memory, and through gzip if need be. Longer lines are
// cut at `longest` bytes.
bool ReadLines(int fd, size_t longest, absl::FunctionRef<void(absl::string_view)> take);

// An empty file that lives in memory.
Descriptor MemoryFile();

// The contents of `file`, up to about 1 GiB.
std::string ReadFromStart(const Descriptor& file);

// Appends `size` bytes of `from`, from `offset` on, to `to`.
bool CopyBytes(const Descriptor& from, int64_t offset, int64_t size, const Descriptor& to);

// The number of columns; 0 if `fd` is no terminal, or the terminal does not say.
int TerminalWidth(int fd);
bool IsTerminal(int fd);
bool IsNullDevice(int fd);

}  // namespace cushim::os
