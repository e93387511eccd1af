#include "lib/os/partner.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "lib/os/files.h"
#include "lib/util/status.h"

namespace cushim::os {

absl::StatusOr<Partner> Partner::Start(const Words& words, Environment env,
                                       absl::string_view variable, absl::string_view input) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return ErrnoAbout(words[0]);
  Partner partner;
  partner.socket_ = Own(ends[0]);
  partner.errors_ = MemoryFile();
  const Descriptor theirs = Own(ends[1]);
  const Descriptor given = MemoryFile();
  if (!partner.errors_.valid() || !WriteAll(given.get(), input)) return ErrnoAbout(words[0]);
  // Clearing FD_CLOEXEC lets the partner inherit its end of the socket.
  if (fcntl(theirs.get(), F_SETFD, 0) != 0) return ErrnoAbout(words[0]);
  env.Set(variable, absl::StrCat(theirs.get()));
  ASSIGN_OR_RETURN(partner.pid_,
                   Spawn({words[0], words}, env,
                         {.streams = {given.get(), partner.errors_.get(), partner.errors_.get()}}));
  return partner;
}

bool Partner::AwaitQuestion() {
  // The socket does not show the end of the partner, which may leave a daemon that keeps it open.
  constexpr int kPollMilliseconds = 20;
  pollfd event = {socket_.get(), POLLIN, 0};
  while (poll(&event, 1, kPollMilliseconds) <= 0) {
    if (waitpid(pid_, &status_, WNOHANG) == 0) continue;
    pid_ = 0;
    return false;
  }
  char question = 0;
  return read(socket_.get(), &question, 1) == 1;
}

Captured Partner::Finish(bool answer) {
  // Closing the socket without a byte is the answer "false".
  if (answer) send(socket_.get(), "y", 1, MSG_NOSIGNAL);
  socket_.Close();
  while (pid_ > 0 && waitpid(pid_, &status_, 0) < 0 && errno == EINTR) {
  }
  return {.succeeded = status_ == 0, .errors = ReadFromStart(errors_)};
}

bool AskPartner(int descriptor) {
  char answer = 0;
  return send(descriptor, "?", 1, MSG_NOSIGNAL) == 1 && read(descriptor, &answer, 1) == 1;
}

}  // namespace cushim::os
