#include "lib/os/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <iterator>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/os/signals.h"
#include "lib/util/status.h"

namespace cushim::os {
namespace {

// Carries one stream from the child.
struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

// A pseudo-terminal with the size of the terminal `fd`; not valid if there is none to be had.
// Compilers colour and wrap their messages only for a terminal.
Channel OpenTerminalLike(int fd) {
  Channel channel = {Own(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)), Descriptor()};
  char name[64];
  if (unlockpt(channel.ours.get()) != 0 || ptsname_r(channel.ours.get(), name, sizeof name) != 0) {
    return {};
  }
  channel.theirs = Own(open(name, O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios modes = {};
  if (tcgetattr(channel.theirs.get(), &modes) != 0) return {};
  modes.c_oflag &= ~OPOST;  // The user's terminal adds the carriage returns.
  tcsetattr(channel.theirs.get(), TCSANOW, &modes);
  winsize size = {};
  if (ioctl(fd, TIOCGWINSZ, &size) == 0) ioctl(channel.ours.get(), TIOCSWINSZ, &size);
  return channel;
}

Channel OpenChannelFor(int fd) {
  Channel channel;
  if (IsTerminal(fd)) channel = OpenTerminalLike(fd);
  if (!channel.theirs.valid()) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) == 0) channel = {Own(ends[0]), Own(ends[1])};
  }
  fcntl(channel.ours.get(), F_SETFL, O_NONBLOCK);
  return channel;
}

// Whether standard error leads to the file that `output` describes, as after 2>&1.
bool ErrorsGoTo(const struct stat& output) {
  struct stat errors = {};
  if (fstat(kStderr, &errors) != 0) return false;
  return output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

// Takes what can be read now, up to a limit, since a daemon left behind might write for ever.
void Drain(Descriptor& from, Spool& to) {
  constexpr size_t kMostBytes = size_t{2} << 20;
  char buffer[8192];
  for (size_t total = 0; from.valid() && total < kMostBytes;) {
    const ssize_t size = read(from.get(), buffer, sizeof buffer);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (size <= 0) {
      from.Close();
      return;
    }
    to.Add({buffer, static_cast<size_t>(size)});
    total += size;
  }
}

// While this object lives, SIGCHLD and the stop signals arrive on a descriptor.
class SignalTrap {
 public:
  SignalTrap() {
    sigset_t trapped;
    sigemptyset(&trapped);
    sigaddset(&trapped, SIGCHLD);
    for (const int signal : kStopSignals) sigaddset(&trapped, signal);
    sigprocmask(SIG_BLOCK, &trapped, &previous_);
    signals_ = Own(signalfd(-1, &trapped, SFD_CLOEXEC | SFD_NONBLOCK));
  }
  SignalTrap(const SignalTrap&) = delete;
  SignalTrap& operator=(const SignalTrap&) = delete;
  ~SignalTrap() { sigprocmask(SIG_SETMASK, &previous_, nullptr); }

  int fd() const { return signals_.get(); }
  const sigset_t* previous_mask() const { return &previous_; }

  // Passes waiting signals on. Returns whether any was meant to stop the work.
  bool ForwardTo(pid_t child) const {
    bool stopping = false;
    signalfd_siginfo info = {};
    while (read(fd(), &info, sizeof info) == sizeof info) {
      const int signal = static_cast<int>(info.ssi_signo);
      if (signal == SIGCHLD) continue;
      stopping = stopping || !IsIgnored(signal);
      // A key pressed at the terminal has reached the whole process group already.
      const bool typed = info.ssi_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
      if (!typed) kill(child, signal);
    }
    return stopping;
  }

 private:
  sigset_t previous_ = {};
  Descriptor signals_;
};

// Until the child ends, moves its output into `attempt`, passes signals on, and calls `watch`. The
// wait is for the child itself and not for the end of its streams, which a daemon may have
// inherited.
void WaitFor(pid_t child, const SignalTrap& trap, const Watcher& watch, Channel& output,
             Channel& errors, Attempt& attempt) {
  using std::chrono::milliseconds;
  using std::chrono::steady_clock;
  steady_clock::time_point next_look = steady_clock::now() + milliseconds(10);
  bool running = true;
  while (running) {
    int timeout = -1;
    if (watch) {
      if (steady_clock::now() >= next_look) next_look = steady_clock::now() + watch(child);
      const auto left = std::chrono::ceil<milliseconds>(next_look - steady_clock::now());
      timeout = std::max(static_cast<int>(left.count()), 0);
    }
    pollfd events[] = {
        {trap.fd(), POLLIN, 0}, {output.ours.get(), POLLIN, 0}, {errors.ours.get(), POLLIN, 0}};
    poll(events, std::size(events), timeout);
    if (events[0].revents != 0) {
      if (trap.ForwardTo(child)) attempt.interrupted = true;
      running = waitpid(child, &attempt.wait_status, WNOHANG) == 0;
    }
    Drain(output.ours, attempt.output);
    Drain(errors.ours, attempt.errors);
  }
}

}  // namespace

bool Attempt::can_retry() const {
  const bool failed_by_itself = !succeeded() && WIFEXITED(wait_status) && !interrupted;
  const bool was_shown = output.released() || errors.released();
  return failed_by_itself && !was_shown;
}

void Attempt::Show() {
  // A compiler fails when it cannot write its output, but not when it cannot write a warning.
  if (!output.Release() && succeeded()) {
    errors.Add(absl::StrCat("cushim: error: ", ErrnoAbout("standard output").message(), "\n"));
    wait_status = W_EXITCODE(1, 0);
  }
  errors.Release();
}

int Attempt::ExitStatus() const {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  const rlimit no_core = {0, 0};  // The compiler's core file is the useful one.
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  raise(signal);
  return 128 + signal;
}

// SIGCHLD gets its default action for the life of this object. If it stayed ignored, the kernel
// would discard the child's status.
Supervisor::Supervisor(Options options)
    : options_(options), sigchld_was_ignored_(signal(SIGCHLD, SIG_DFL) == SIG_IGN) {}

Supervisor::~Supervisor() {
  if (sigchld_was_ignored_) signal(SIGCHLD, SIG_IGN);
}

// Puts standard input back to where it stood before the first attempt. A closed one is left alone.
absl::Status Supervisor::RewindInput() {
  if (input_start_ < 0) input_start_ = lseek(kStdin, 0, SEEK_CUR);
  if (input_start_ < 0) {
    if (errno == EBADF) return absl::OkStatus();
    // A pipe cannot be rewound, so it is copied. The copy is in memory, where the compiler will
    // hold the source too, so that a full disk cannot lose it.
    const Descriptor copy = MemoryFile();
    if (!copy.valid()) return ErrnoAbout("standard input");
    ReadChunks(kStdin, [&](absl::string_view chunk) { return WriteAll(copy.get(), chunk); });
    dup2(copy.get(), kStdin);
    input_start_ = 0;
  }
  lseek(kStdin, input_start_, SEEK_SET);
  return absl::OkStatus();
}

absl::StatusOr<Attempt> Supervisor::Run(const Program& program, const Environment& env,
                                        const std::function<void()>& meanwhile,
                                        const Watcher& watch) {
  if (options_.replay_input) {
    RETURN_IF_ERROR(RewindInput());
  }
  struct stat out = {};
  const bool hold_output = options_.hold_output && fstat(kStdout, &out) == 0;
  const bool merged = hold_output && ErrorsGoTo(out);
  Channel errors;
  if (options_.hold_errors) errors = OpenChannelFor(kStderr);
  Channel output;
  if (hold_output && !merged) output = OpenChannelFor(kStdout);
  const int their_output = merged ? errors.theirs.get() : output.theirs.get();
  const SignalTrap trap;
  const bool lacks_errors = options_.hold_errors && !errors.theirs.valid();
  const bool lacks_output = hold_output && their_output < 0;
  if (trap.fd() < 0 || lacks_errors || lacks_output) {
    return ErrnoAbout("cannot hold the compiler's output");
  }
  ASSIGN_OR_RETURN(const pid_t child, Spawn(program, env,
                                            {.streams = {-1, their_output, errors.theirs.get()},
                                             .signal_mask = trap.previous_mask(),
                                             .ignore_sigchld = sigchld_was_ignored_}));
  // The child's ends of the channels stay open here too, on purpose. Otherwise this process would
  // wake when the child closes them, and then again for SIGCHLD.
  const std::string temporary_dir = env.TemporaryDirectory();
  Attempt attempt = {.output = {kStdout, temporary_dir}, .errors = {kStderr, temporary_dir}};
  const int64_t started = FileClock();
  meanwhile();
  WaitFor(child, trap, watch, output, errors, attempt);
  attempt.duration_us = (FileClock() - started) / 1000;
  return attempt;
}

}  // namespace cushim::os
