#include "lib/os/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <future>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "lib/os/descriptor.h"
#include "lib/os/files.h"
#include "lib/os/signals.h"
#include "lib/util/status.h"

namespace cushim::os {
namespace {

// The null-terminated array that exec takes. Each string must be followed by a NUL.
template <typename Strings>
std::vector<char*> Pointers(const Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.data()));
  pointers.push_back(nullptr);
  return pointers;
}

// Runs in the child of vfork, which shares the parent's memory: system calls only.
[[noreturn]] void BecomeChild(const char* file, char** argv, char** envp,
                              const SpawnOptions& options, pid_t parent, volatile int& error) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent may have died before the line above took effect.
  if (getppid() != parent) _exit(1);
  for (int fd = kStdin; fd <= kStderr; ++fd) {
    if (options.streams[fd] >= 0) dup2(options.streams[fd], fd);
  }
  for (const int fd : options.closed) close(fd);
  if (options.own_group) setpgid(0, 0);
  if (options.ignore_sigchld) signal(SIGCHLD, SIG_IGN);
  if (options.signal_mask != nullptr) sigprocmask(SIG_SETMASK, options.signal_mask, nullptr);
  // Unlike execve, execvpe runs a script that has no "#!" line, as a shell would.
  if (options.directory == nullptr || chdir(options.directory) == 0) execvpe(file, argv, envp);
  error = errno;
  _exit(1);
}

// Kills a process group once the time is up or a stop signal has come, unless it is called off.
class Watchdog {
 public:
  Watchdog(pid_t group, std::chrono::seconds limit)
      : has_killed_(std::async(std::launch::async, Watch, group, limit, off_.get_future())) {}

  // Returns whether the group was already killed.
  bool CallOff() {
    off_.set_value();
    return has_killed_.get();
  }

 private:
  static bool Watch(pid_t group, std::chrono::seconds limit, const std::future<void>& off) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    while (off.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) {
      const bool must_stop =
          DeferredSignals::HasArrived() || std::chrono::steady_clock::now() > deadline;
      if (must_stop) return kill(-group, SIGKILL) == 0;
    }
    return false;
  }

  std::promise<void> off_;
  std::future<bool> has_killed_;
};

// A pipe that this process has inherited, as from `-include <(echo)`, can be read only once. Such a
// pipe is meant for the real command, and not for one that is only asked something.
std::vector<int> DescriptorsAboveStandardError() {
  std::vector<int> descriptors;
  for (const std::string& name : List("/proc/self/fd")) {
    if (LeadingNumber(name) > kStderr) descriptors.push_back(LeadingNumber(name));
  }
  return descriptors;
}

// Waits for `child`, which runs `file`, and returns its wait status.
absl::StatusOr<int> Reap(pid_t child, const std::string& file) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) return ErrnoAbout(file);
  }
  return status;
}

std::string ProcPath(pid_t process, absl::string_view name) {
  return absl::StrCat("/proc/", process, "/", name);
}

// Splits text in which each word ends in a NUL, as in /proc/PID/cmdline.
Words SplitAtNuls(absl::string_view text) { return absl::StrSplit(text, '\0', absl::SkipEmpty()); }

}  // namespace

absl::Status Exec(const Program& program, const Environment& env) {
  execvpe(program.file.c_str(), Pointers(program.words).data(), Pointers(env.entries()).data());
  return ErrnoAbout(program.file);
}

absl::StatusOr<pid_t> Spawn(const Program& program, const Environment& env,
                            const SpawnOptions& options) {
  if (DeferredSignals::HasArrived()) return absl::CancelledError("a signal has come");
  std::vector<char*> argv = Pointers(program.words);
  std::vector<char*> envp = Pointers(env.entries());
  const pid_t parent = getpid();
  volatile int error = 0;
  // posix_spawn cannot set a parent-death signal, and fork costs as much as all the rest of a call.
  const pid_t child = vfork();  // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  // NOLINTNEXTLINE(clang-analyzer-unix.Vfork)
  if (child == 0) {
    BecomeChild(program.file.c_str(), argv.data(), envp.data(), options, parent, error);
  }
  if (child > 0 && error == 0) return child;
  if (child > 0) {
    waitpid(child, nullptr, 0);
    errno = error;
  }
  return ErrnoAbout(program.file);
}

absl::StatusOr<Captured> Capture(const Words& words, const Environment& env,
                                 const std::string& directory,
                                 std::optional<std::chrono::seconds> time_limit,
                                 const OutputTaker& take_output) {
  std::string file = words[0];
  if (!absl::StrContains(file, "/")) file = env.FindProgram(file);
  if (file.empty()) return absl::NotFoundError(absl::StrCat(words[0], ": not found on PATH"));
  // Standard output goes to a pipe if it is taken piece by piece, and otherwise to a file in
  // memory, as standard error always does.
  const Descriptor input = Own(open("/dev/null", O_RDONLY | O_CLOEXEC));
  int ends[2] = {-1, -1};
  if (take_output && pipe2(ends, O_CLOEXEC) != 0) return ErrnoAbout(file);
  const Descriptor stream = Own(ends[0]);
  // A larger pipe lets the program go on while its output is taken.
  fcntl(stream.get(), F_SETPIPE_SZ, 1 << 20);
  Descriptor output = take_output ? Own(ends[1]) : MemoryFile();
  const Descriptor errors = MemoryFile();
  if (!input.valid() || !output.valid() || !errors.valid()) return ErrnoAbout(file);
  ASSIGN_OR_RETURN(const pid_t child, Spawn({file, words}, env,
                                            {.streams = {input.get(), output.get(), errors.get()},
                                             .directory = directory.c_str(),
                                             .own_group = time_limit.has_value(),
                                             .closed = DescriptorsAboveStandardError()}));
  std::optional<Watchdog> watchdog;
  if (time_limit) watchdog.emplace(child, *time_limit);
  if (take_output) {
    output.Close();
    ReadChunks(stream.get(), [&](absl::string_view chunk) {
      take_output(chunk);
      return true;
    });
  }
  const absl::StatusOr<int> wait_status = Reap(child, file);
  if (watchdog && watchdog->CallOff()) {
    return absl::DeadlineExceededError(
        absl::StrCat(file, " gave no answer in ", Count(time_limit->count(), "second")));
  }
  RETURN_IF_ERROR(wait_status.status());
  Captured captured = {.succeeded = *wait_status == 0};
  if (!take_output) captured.output = ReadFromStart(output);
  captured.errors = ReadFromStart(errors);
  return captured;
}

absl::StatusOr<RunningProgram> InspectWhileItReads(const Words& words, const Environment& env,
                                                   const std::string& directory,
                                                   std::chrono::seconds time_limit) {
  if (!ProcHasOwnPids())
    return absl::FailedPreconditionError("/proc is not that of this PID namespace");
  int ends[2] = {-1, -1};
  if (pipe2(ends, O_CLOEXEC) != 0) return ErrnoAbout(words[0]);
  Descriptor theirs = Own(ends[0]);
  Descriptor ours = Own(ends[1]);
  // The program's input is a pipe that is filled with empty lines. The kernel rounds the size 1 up
  // to the smallest that a pipe can have.
  const int capacity = fcntl(ours.get(), F_SETPIPE_SZ, 1);
  if (capacity <= 0 || !WriteAll(ours.get(), std::string(capacity, '\n')))
    return ErrnoAbout(words[0]);
  const Descriptor discarded = MemoryFile();
  ASSIGN_OR_RETURN(const pid_t child,
                   Spawn({words[0], words}, env,
                         {.streams = {theirs.get(), discarded.get(), discarded.get()},
                          .directory = directory.c_str(),
                          .own_group = true,
                          .closed = DescriptorsAboveStandardError()}));
  theirs.Close();
  Watchdog watchdog(child, time_limit);
  // The full pipe has room again once the program has begun to read, and it then waits for more.
  pollfd room = {ours.get(), POLLOUT, 0};
  while (poll(&room, 1, -1) < 0 && errno == EINTR) {
  }
  const std::string variables = ReadFile(ProcPath(child, "environ")).value_or("");
  RunningProgram running = {.executable = ReadLink(ProcPath(child, "exe")),
                            .env = Environment(SplitAtNuls(variables))};
  ours.Close();
  waitpid(child, nullptr, 0);
  watchdog.CallOff();
  return running;
}

int64_t PeakBytesOfChildren() {
  rusage usage = {};
  getrusage(RUSAGE_CHILDREN, &usage);
  return int64_t{usage.ru_maxrss} << 10;  // The kernel counts KiB.
}

bool ProcHasOwnPids() { return ReadLink("/proc/self") == absl::StrCat(getpid()); }

std::string OwnExecutable() {
  std::string path = ReadLink("/proc/self/exe");
  if (path.empty()) return RealPath(InvokedPath());
  return path;
}

std::string InvokedPath() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands this pointer over as a number.
  const char* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  if (path == nullptr) return "";
  return path;
}

std::vector<Ancestor> Ancestors(size_t at_most) {
  // /proc/PID/stat is "PID (NAME) STATE PARENT ...", where the name may hold anything. So the
  // fields are counted from the last parenthesis.
  constexpr size_t kParentField = 1;
  constexpr size_t kStartTimeField = 19;
  std::vector<Ancestor> ancestors;
  pid_t pid = getppid();
  while (pid > 0 && ancestors.size() < at_most) {
    const std::string stat = ReadHead(ProcPath(pid, "stat"), 512);
    const size_t open = stat.find('(');
    const size_t close = stat.rfind(')');
    const std::vector<absl::string_view> fields =
        absl::StrSplit(absl::string_view(stat).substr(close + 1), ' ', absl::SkipEmpty());
    if (fields.size() <= kStartTimeField) break;
    ancestors.push_back({.name = stat.substr(open + 1, close - open - 1),
                         .directory = ReadLink(ProcPath(pid, "cwd")),
                         .command = SplitAtNuls(ReadHead(ProcPath(pid, "cmdline"), 8192)),
                         .identity = absl::StrCat(pid, " ", fields[kStartTimeField]),
                         .process = pid});
    pid = LeadingNumber(fields[kParentField]);
  }
  return ancestors;
}

}  // namespace cushim::os
